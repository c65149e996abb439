"""Random trees of queues that every supported Volcano takes, and changes to them, as a profile's entries."""

from collections import Counter, defaultdict

from volchart.model.queues import queues_by_name

UNITS = {"cpu": "", "memory": "Gi", "example.com/gpu": ""}
DEEPEST = 5
CHANGES = ("grown", "shrunk", "both", "any", "reshaped")


class Forest:
    """`parents` gives the shape. Each queue has a `margin` above what its children need, by field and resource."""

    def __init__(self, chance, size, *, whole_capabilities=True):
        """From Volcano 1.14.2 on, a capability may leave out a resource, or skip a level."""
        self.chance, self.whole_capabilities = chance, whole_capabilities
        self.parents, self.margins, self.owners, self.uncapped = {}, {}, {}, set()
        for _ in range(size):
            self._add()

    def _add(self):
        name = f"q{self.chance.randrange(10**6)}"  # so that no order by name helps
        self.parents[name] = "root"
        self.margins[name] = Counter({key: self.chance.choice([0, 0, 1, 5]) for key in _keys()})
        self.owners[name] = self.chance.choice(["volcano", "spark"])
        self._move(name)

    def _move(self, name):
        before = self.parents[name]
        self.parents[name] = self.chance.choice(
            ["root", *(each for each in self.parents if name not in self.line(each))]
        )
        if max(len(self.line(each)) for each in self.parents) > DEEPEST:
            self.parents[name] = before

    def line(self, name):
        return [] if name == "root" else [name, *self.line(self.parents[name])]

    def change(self, kind):
        chance = self.chance
        if kind == "reshaped":
            self._add()
            for name in chance.sample(list(self.parents), len(self.parents) // 3):
                self._move(name)
                self.owners[name] = chance.choice(["volcano", "spark"])
        if kind in ("any", "reshaped"):
            self.uncapped = {(name, each) for name in self.parents for each in ("", *UNITS) if chance.random() < 0.2}
        rising = chance.choice(list(UNITS))
        for margin in self.margins.values():
            for key in _keys():
                signs = {"grown": 1, "shrunk": -1, "both": 1 if key[1] == rising else -1}
                margin[key] = max(margin[key] + signs.get(kind, chance.choice([-1, 1])) * chance.choice([0, 1, 4]), 0)

    def entries(self, owner=None):
        """A whole tree belongs to the owner of its top."""
        sums, ceilings, found = defaultdict(Counter), defaultdict(Counter), []
        for name in sorted(self.parents, key=lambda each: -len(self.line(each))):
            parent, margin, amounts = self.parents[name], self.margins[name], defaultdict(dict)
            for resource in UNITS:
                guarantee = sums[name]["guarantee", resource] + margin["guarantee", resource]
                deserved = max(sums[name]["deserved", resource], guarantee) + margin["deserved", resource]
                capability = max(ceilings[name][resource], deserved, 1) + margin["capability", resource]
                sums[parent].update({("guarantee", resource): guarantee, ("deserved", resource): deserved})
                ceilings[parent][resource] = max(ceilings[parent][resource], capability)
                capped = self._is_capped(name, resource)
                for field, number in (
                    ("guarantee", guarantee),
                    ("deserved", deserved),
                    ("capability", capped * capability),
                ):
                    if number:
                        amounts[field][resource] = f"{number}{UNITS[resource]}"
            if "guarantee" in amounts:
                amounts["guarantee"] = {"resource": amounts["guarantee"]}
            if owner in (None, self.owners[self.line(name)[-1]]):
                found.append({"name": name, "parent": parent, **amounts})
        return found

    def _is_capped(self, name, resource):
        if self.whole_capabilities:
            return all((each, "") not in self.uncapped for each in self.line(name))
        return (name, "") not in self.uncapped and (name, resource) not in self.uncapped


def _keys():
    return [(field, resource) for field in ("guarantee", "deserved", "capability") for resource in UNITS]


def three_levels(tops, middles, leaves, cpu, memory):
    """Every leaf is guaranteed these amounts, and every parent exactly the sum of its children's."""

    def entry(name, parent, count):
        amounts = {"cpu": cpu * count, "memory": f"{memory * count}Gi"}
        return {"name": name, "parent": parent, "deserved": amounts, "guarantee": {"resource": amounts}}

    found = []
    for top in (f"org{number}" for number in range(tops)):
        found.append(entry(top, "root", middles * leaves))
        for middle in (f"{top}-{number}" for number in range(middles)):
            found += [entry(middle, top, leaves), *(entry(f"{middle}-{each}", middle, 1) for each in range(leaves))]
    return found


def manifest_of(entry):
    spec = {key: value for key, value in entry.items() if key != "name"}
    about = {"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "Queue", "metadata": {"name": entry["name"]}}
    return about | {"spec": spec}


def unlike(cluster, entries):
    """The names of those whose Queue has another parent or other amounts."""
    live, wanted = queues_by_name(cluster.list("Queue")), queues_by_name(map(manifest_of, entries))
    return [name for name, each in wanted.items() if (each.parent, each.quota) != (live[name].parent, live[name].quota)]
