"""The input and its options, for every command that reads data."""

import argparse
import dataclasses
from typing import Any

from sfabc.counts import SiteCounts
from sfabc.readers import read
from sfabc.readers.options import Options


def add_input_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "input", metavar="INPUT", help="sample sheet, alignment, BAM, CRAM, SAM, VCF, sync, iVar or site table"
    )
    add = parser.add_argument_group("times and pools").add_argument
    add("--time-pattern", metavar="REGEX", help="its group is the time in a name (default: the last _ or | field)")
    add("--dates", metavar="TABLE", help="a table of names and their times")
    add("--undated", dest="dated", action="store_false", default=None, help="the names of sequences carry no times")
    add("--time-unit", metavar="UNIT", help="names the unit; calendar dates become days, weeks, months or years")
    add("--group", help="the group of a sample sheet to read")
    add("--sample", help="the one sample to read from a VCF or sync file")
    add("--genomes", type=pool_sizes, metavar="N[,N...]", help="genomes in each pool (default: unknown)")
    add("--exact", action="store_true", help="each genome was counted once, as in an alignment")

    add = parser.add_argument_group("tables and variant files").add_argument
    add("--min-frequency", type=fractions, metavar="F[,F...]", help="the variant caller's threshold, such as 0.03")
    add("--depth", type=int, help="the depth of a table of frequencies, or of the sites that a variant file omits")
    add("--coverage", metavar="FILE", help="`samtools depth -aa` output, for the sites that a variant file omits")
    add("--length", type=int, help="the genome's length: sites that a variant file omits are covered and invariant")
    add("--all-sites", action="store_true", help="the file lists every covered site, however sparse it looks")
    add("--zero-based", action="store_true", help="the positions of a site table start at 0")

    add = parser.add_argument_group("mapped reads").add_argument
    add("--reference", metavar="FASTA", help="for CRAM, and for the bases that a variant file omits")
    add("--min-base-quality", type=int, metavar="Q", help="default: 20")
    add("--min-mapping-quality", type=int, metavar="Q", help="default: 20")
    add("--duplicates", metavar="auto|drop|keep", help="flagged duplicates; auto drops them unless most reads are")
    add("--screen", action=argparse.BooleanOptionalAction, help="mark strand and read-position artefacts (default)")
    add("--control", metavar="FILE", help="a sample without true variation; sites that vary in it are marked")

    add = parser.add_argument_group("sites").add_argument
    add("--region", action="append", metavar="CONTIG:START-END", help="keep these sites only; may be repeated")
    add("--mask", metavar="BED", help="leave out these sites, such as primers and repeats")
    add("--codon-positions", metavar="1,2,3", help="keep these, counted from the start of each region")


def reader_options(options: argparse.Namespace, dated: bool | str | None) -> dict[str, Any]:
    """The keywords for `read` or `read_groups`: those that the user set, and the command's own `dated`."""
    values = {field.name: getattr(options, field.name, None) for field in dataclasses.fields(Options)}
    return {"dated": dated} | {name: value for name, value in values.items() if value is not None}


def load(options: argparse.Namespace, dated: bool | str | None) -> SiteCounts:
    return read(options.input, **reader_options(options, dated))


def pool_sizes(text: str) -> list[int | None]:
    return [None if word == "unknown" else int(word) for word in _words(text)]


def fractions(text: str) -> list[float]:
    return [float(word[:-1]) / 100 if word.endswith("%") else float(word) for word in _words(text)]


def _words(text: str) -> list[str]:
    return [word.strip().lower() for word in text.split(",")]
