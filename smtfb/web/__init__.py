"""The question page and its JSON API.

`server` opens the models and runs the routes of `app` behind the `guard`. The `desk` turns a question into a reading: a
parse with its statements and its answer, for which it asks the `atlas` if the database is a map. It remembers each
reading among its `exchanges`, and the `recorder` logs feedback on them. `messages` are the requests and replies.
"""
