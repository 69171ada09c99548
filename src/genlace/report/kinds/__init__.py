"""One module for each kind of result. Its ``account(result)`` is what that page has to say."""
