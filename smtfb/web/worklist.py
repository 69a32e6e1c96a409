"""The questions that judges are walked through. The log is the only record of which are done."""

import threading
from collections import OrderedDict

from smtfb.errors import InputError
from smtfb.learning.logs.reading import Log
from smtfb.text.lines import StrPath, Text, lines_of, name_of
from smtfb.web.messages import LONGEST_QUESTION, Progress, one_line


class Worklist:
    """Hands out the open questions in rotation, so judges get different ones and a skipped one comes back."""

    def __init__(self, questions: Text) -> None:
        name, self._lock = name_of(questions, "questions"), threading.Lock()
        self._open: OrderedDict[str, None] = OrderedDict()
        for number, question in enumerate(map(one_line, lines_of(questions)), 1):
            if len(question) > LONGEST_QUESTION:
                problem = f"longer than {LONGEST_QUESTION} characters; give one question a line"
                raise InputError.at(name, number, problem)
            if question:
                self._open[question] = None
        self._total = len(self._open)
        if not self._total:
            raise InputError(f"{name} holds no question; give one a line")

    def resume(self, log: StrPath) -> None:
        for entry in Log(log).all_entries():
            if entry.reward is not None:
                self.finish(one_line(str(entry.fields.get("question", entry.source))))

    def next(self) -> Progress:
        with self._lock:
            question = next(iter(self._open), None)
            if question:
                self._open.move_to_end(question)
            return Progress(question=question, judged=self._total - len(self._open), total=self._total)

    def finish(self, question: str) -> None:
        with self._lock:
            self._open.pop(question, None)
