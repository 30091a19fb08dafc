"""tables.py MIB_PER_SECOND: holds 100 MiB in a DataFrame, then leaks until it is killed."""
import sys
import time

import numpy
import pandas


def load_table() -> pandas.DataFrame:
    return pandas.DataFrame(numpy.ones((100 << 14, 8)))


def remember(table: pandas.DataFrame, history: list) -> None:
    history.append(table.iloc[: 1 << 14].copy())


def summarise(table: pandas.DataFrame) -> float:
    return (table.iloc[: 1 << 16] * 2).to_numpy().sum()


def main() -> None:
    table = load_table()
    history: list = []
    while True:
        summarise(table)
        remember(table, history)
        time.sleep(1 / int(sys.argv[1]))


main()
