"""The chart decoder, its weights and language models, and cdec's text formats."""
