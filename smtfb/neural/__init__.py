"""The extra `neural`: an encoder-decoder parser, behind the same policy as the chart models."""
