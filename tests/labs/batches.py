"""Compiles many files at once. Alone, each takes nvcc two seconds, mostly for its headers."""

import re
import threading

from kernel_workbook.labs.builder import with_entry
from kernel_workbook.labs.source import FILE_NAME, Source

_INCLUDE = re.compile(r"^#include <.*>$", re.M)
# The program runs the file whose number is its own name.
_CHOICE = """
#include <errno.h>
void kwb_lab_entry(void* const* arguments, cudaStream_t stream) {{
  void (*const entries[])(void* const*, cudaStream_t) = {{{}}};
  entries[atoi(program_invocation_short_name)](arguments, stream);
}}
"""


def includes(text):
    return frozenset(_INCLUDE.findall(text))


def changed(file, *pairs):
    """The file's text, with the first of each pair replaced by the second."""
    text = file.read_text()
    for old, new in pairs:
        assert text.count(old) == 1, old
        text = text.replace(old, new)
    return text


def joined(files):
    """The (lab, text) pairs as one text, in which each keeps its names and its lines' numbers."""
    headers = sorted(set().union(*(includes(text) for _, text in files)))
    parts = [
        f'namespace file{number} {{\n#line 1 "{FILE_NAME}"\n'
        f"{with_entry(lab.spec, Source('', _INCLUDE.sub('', text)))}}}"
        for number, (lab, text) in enumerate(files)
    ]
    return "\n".join([*headers, *parts])


class Batches:
    """Stands in for a Builder, which still gets any file that is not among the (lab, text) pairs.
    Only files with the same headers share a batch, so that none gets by on another's."""

    gpu = None

    def __init__(self, builder, files, folder):
        self.builder, self.files, self.folder = builder, files, folder
        self._programs = {}
        self._turn = threading.Lock()

    def observed(self, spec, source, folder):
        if all(source.text != text for _, text in self.files):
            return self.builder.observed(spec, source, folder)
        with self._turn:
            if source.text not in self._programs:
                self._compile_with(source.text)
        number, program = self._programs[source.text]
        (folder / str(number)).symlink_to(program)
        return folder / str(number)

    def _compile_with(self, text):
        batch = [(lab, own) for lab, own in self.files if includes(own) == includes(text)]
        entries = ", ".join(f"file{number}::kwb_lab_entry" for number in range(len(batch)))
        folder = self.folder / f"batch{len(self._programs)}"
        folder.mkdir(exist_ok=True)
        program = self.builder.program_of(joined(batch) + _CHOICE.format(entries), folder)
        self._programs |= {own: (number, program) for number, (_, own) in enumerate(batch)}
