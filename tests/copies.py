"""For tests of what a parser copies from its questions."""


def spelt(questions, copies):
    """For each question, the words that are copied and the text that they make."""
    return [
        {words.between(copy.start, copy.end): copy.text for copy in found.values()}
        for words, found in zip(questions, copies, strict=True)
    ]
