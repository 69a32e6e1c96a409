"""The page that answers questions and collects feedback (Lawrence 2018, sections 4.2 and 8.2). Extra `web`."""
