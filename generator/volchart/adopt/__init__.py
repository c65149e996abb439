"""Moving an upstream Volcano install to split releases, in place."""
