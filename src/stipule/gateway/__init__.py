"""The HTTP gateway. Requests for a model go in; only replies that keep their contract come out.

`app` serves the `routes`, behind `guard`. The routes for a model hand their request to `proxy`.
All of it is the extra `serve`, so none of it is imported here.
"""

import logging

log = logging.getLogger("stipule")
