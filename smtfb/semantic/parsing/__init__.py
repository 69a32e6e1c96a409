"""The parts of a parser, and how they are learnt. docs/parser.md describes the model."""
