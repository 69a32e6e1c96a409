"""NLmaps: questions about OpenStreetMap (Lawrence 2018, chapter 3)."""
