"""A random mix of the settings of a feed, and which methods take it."""

import json

CHOICES = {
    "where": ["n >= 1", "u < 6", "a = 'x' or n = 2", "not a > 'X'", "a is null or u > 3"],
    "key": [["u"], [], ["id"], ["id", "u"], ["u", "a"]],
    "ignore": [["b"], ["big"], ["n", "b"], ["odd"]],
    "exclude": [["b"], ["big"], ["odd"]],
    "columns": [["id", "u", "a", "n", "big"]],
    "mask": [{"big": "hash"}, {"b": "hash"}, {"b": "null"}, {"big": "null"}, {"u": "hash"}, {"odd": "hash"}],
    "types": [{"b": "int"}, {"n": "decimal(9,2)"}, {"u": "text"}, {"u": "float"}],
    "on_duplicate": ["first", "last"],
    "keep_inbound": [True],
}


def to_toml(value):
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{name} = {to_toml(inner)}" for name, inner in value.items()) + " }"
    return json.dumps(value)


class Mix:
    def __init__(self, dice, table):
        self.dice, self.table = dice, table
        self.settings = {}
        self.renamed = {}
        self.ever_masked = set()
        for _ in range(dice.randint(2, 5)):
            self.edit()

    def edit(self):
        """Sets one setting, or takes it out."""
        before = self.settings
        name = self.dice.choice(list(CHOICES))
        self.settings = before | {name: self.dice.choice(CHOICES[name])}
        if name in before and self.dice.random() < 0.5:
            del self.settings[name]
        if self.makes_sense():
            self.ever_masked |= self.named("mask")
        else:
            self.settings = before
            self.edit()

    @property
    def key(self):
        return self.settings.get("key", self.table.primary_key)

    def named(self, setting):
        return set(self.settings.get(setting, ()))

    def makes_sense(self):
        tested = set(self.settings.get("where", "").split())
        left_out = self.named("exclude") | ({"b", "odd"} if "columns" in self.settings else set())
        return not (
            tested & self.named("mask")
            or ("u" in tested and self.settings.get("types") == {"u": "text"})
            or self.named("ignore") & (self.ever_masked | self.named("mask"))
            or left_out & (self.named("mask") | self.named("types") | self.named("ignore"))
            or {"columns", "exclude"} <= set(self.settings)
            or (not self.key and "on_duplicate" in self.settings)
        )

    def suits(self, method):
        """The manual names each of these refusals."""
        masks = self.settings.get("mask", {})
        masks_key = bool(set(self.key or masks) & set(masks))
        return not {
            "pushdown": masks or "on_duplicate" in self.settings,
            "checksum": "hash" in masks.values(),
            "change_table": masks_key,
            "odata": masks_key or not self.key,
        }.get(method)

    def stanza(self, feed):
        """Each feed is named after its method, and is a snapshot while that does not suit."""
        settings = self.settings | {"renamed": self.renamed, "max_delete": "100%", "measures": ["n"]}
        where = f", where = {to_toml(settings.pop('where'))}" if "where" in settings else ""
        if "hash" in settings.get("mask", {}).values():
            settings["mask_key"] = "k" * 32
        settings["delta"] = {"method": feed if self.suits(feed) else "snapshot"}
        lines = "".join(f"{name} = {to_toml(value)}\n" for name, value in settings.items())
        return f"[feeds.{feed}]\nsource = {{ {self.table.source}{where} }}\n{lines}"
