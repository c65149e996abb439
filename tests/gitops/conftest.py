from tests.publish.conftest import private_registry

__all__ = ["private_registry"]
