"""What a process knows without asking the store: the public posts, and the asking user's own.

`live` keeps a `snapshot` of the public posts current, and shares it through a `cache_file`. `users` remembers
each recent user's `profile`. A `view` joins the two for one caller, and `views` makes one for each call.
"""
