"""The feed service, which docs/serving.md describes. Its modules, in the order that an article meets them:

- It comes from a feed (`follow`, by `fetching` and `entries`), a caller (`routes`, `requests`) or a log
  (`datasets`), and is stored (`articles`, in the `database` that `schema` lays out).
- The `worker` stores what the models make of it (`prepared`), and an editor decides (`review`).
- For one of the `readers`, in their arm of the `abtest`, the `personalizer` and the `order` make `pages`,
  which go out by `routes` or as a `front_page`. The `analysis` says whether that helped.

The `server` runs all of this by its `options`, with `access`, `monitoring` and `pruning`.
"""
