"""Time the compiling and loading of many modes that share a long list of terms.

python benches/compile_time.py [--modes 100] [--terms 2000]
"""

import argparse
import random
import string
import time

import stipule
from stipule.compiler import compile_text
from stipule.runtime.bundle import Bundle

OWN_RULES = {
    "the same matchers": "require words <= {n}0",
    "three terms of its own": 'forbid "alpha{n}" or "beta {n} gamma" or "delta{n}"',
    "a pattern of its own": r"forbid /TCK{n}-\d+/",
}


def source_of(own_rule: str, modes: int, terms: int) -> str:
    chance = random.Random(1)

    def word() -> str:
        return "".join(chance.choices(string.ascii_lowercase, k=chance.randint(5, 12)))

    listed = ", ".join(f'"{word()}{" " + word() if n % 4 == 0 else ""}"' for n in range(terms))
    return f"terms shared = {listed}\n" + "".join(
        f"mode m{n} {{ error SHARED {{ forbid shared }} error OWN {{ {own_rule.format(n=n)} }} }}\n"
        for n in range(1, modes + 1)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--modes", type=int, default=100)
    parser.add_argument("--terms", type=int, default=2000)
    options = parser.parse_args()
    print(f"{'Each mode has':24}{'compile':>10}{'processor':>11}{'load':>9}{'size':>10}")
    for name, own_rule in OWN_RULES.items():
        source = source_of(own_rule, options.modes, options.terms)
        start, work = time.perf_counter(), time.process_time()
        data = compile_text(source).to_bytes()
        compiled, work = time.perf_counter(), time.process_time() - work
        stipule.Rules(Bundle.from_bytes(data, name))
        load, size = time.perf_counter() - compiled, len(data) / 1e6
        print(f"{name:24}{compiled - start:8.2f} s{work:9.2f} s{load:7.2f} s{size:7.1f} MB")


if __name__ == "__main__":
    main()
