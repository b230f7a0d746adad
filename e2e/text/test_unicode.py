"""The text check against the data files of Debian's unicode-data, which it was not built from."""

import json
import os
import subprocess
import unittest
from pathlib import Path

DATA = Path("/usr/share/unicode")


def records(name):
    """The fields of each line of a data file."""
    lines = (line.split("#")[0] for line in (DATA / name).read_text(encoding="utf-8").splitlines())
    return [[field.strip() for field in line.split(";")] for line in lines if line.strip()]


def spelled(code_points):
    return "".join(chr(int(code, 16)) for code in code_points.split())


def refused(texts, *flags):
    """Those of the texts that are refused between Latin letters."""
    argv = [os.environ["RULEKEEP"], "scan", "--format", "json", *flags, "-"]
    lines = "".join(f"a{text}b\n" for text in texts)
    done = subprocess.run(argv, input=lines.encode(), capture_output=True, check=False)
    numbers = {finding["line"] for finding in json.loads(done.stdout)["findings"]}
    return [texts[number - 1] for number in sorted(numbers)]


class Unicode(unittest.TestCase):
    def test_every_default_ignorable_code_point_is_refused(self):
        ignorable = []
        for span, name, *_ in records("DerivedCoreProperties.txt"):
            if name == "Default_Ignorable_Code_Point":
                first, _, last = span.partition("..")
                ignorable += map(chr, range(int(first, 16), int(last or first, 16) + 1))
        self.assertEqual(len(ignorable), 4174)
        self.assertEqual(refused(ignorable), ignorable)

    def test_every_emoji_is_accepted_unless_strict(self):
        emoji = [
            spelled(codes) for codes, status in records("emoji/emoji-test.txt") if status == "fully-qualified"
        ]
        self.assertGreater(len(emoji), 3600)
        self.assertEqual(refused(emoji), [])
        with_invisibles = [text for text in emoji if set(text) & {"\u200d", "\ufe0f", "\U000e007f"}]
        self.assertEqual(refused(emoji, "--strict"), with_invisibles)
        print(f"{len(emoji)} emoji accepted")

    def test_every_standard_variation_sequence_is_accepted(self):
        files = ["StandardizedVariants.txt", "emoji/emoji-variation-sequences.txt"]
        sequences = [spelled(fields[0]) for name in files for fields in records(name)]
        self.assertGreater(len(sequences), 1900)
        self.assertEqual([text.encode("unicode_escape") for text in refused(sequences)], [])
        print(f"{len(sequences)} variation sequences accepted")


if __name__ == "__main__":
    unittest.main()
