"""The feed service, which docs/serving.md describes. Its modules, in the order that an article meets them:

- It comes from a feed (`follow`, by `fetching` and `entries`), a caller (`routes`, `requests`) or a log
  (`datasets`), and is stored (`articles`, in the `database` that `schema` lays out).
- The `worker` stores what the models make of it (`prepared`). `text/passages` picks its lead and
  highlights, and `summarizers/variants` writes its headlines.
- Editors find it (`search`) on their `desk`. Their `decisions` go in the `journal`, and can set the
  `house_style`.
- For one of the `readers`, in their arm of the `abtest`, the `personalizer` and the `order` make `pages`,
  which go out by `routes` or, through their `links`, as a `front_page`. The `analysis` says what helped.

The `server` runs all of this by its `options`, with `access`, `monitoring` and `pruning`.
"""
