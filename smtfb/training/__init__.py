"""From parallel text to an untuned model."""
