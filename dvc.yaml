# DVC does not follow imports, so each stage lists its modules; tests/test_layout.py checks the lists.
stages:
  build_uig:
    cmd: python -m stages.build_uig
    deps:
      - data/raw/${dataset}
      - data/raw/${test_dataset}
      - stages/build_uig.py
      - stages/launch.py
      - stages/project.py
      - perducer_core/__init__.py
      - perducer_core/cache.py
      - perducer_core/distributed.py
      - perducer_core/errors.py
      - perducer_core/files.py
      - perducer_core/parallel.py
      - perducer_core/seeds.py
      - perducer_core/settings.py
      - perducer_core/store.py
      - perducer_core/tables.py
      - perducer_core/task.py
      - perducer_core/graph/build.py
      - perducer_core/graph/copies.py
      - perducer_core/graph/documents.py
      - perducer_core/graph/impressions.py
      - perducer_core/graph/slates.py
      - perducer_core/graph/splits.py
      - perducer_core/graph/surrogates.py
      - perducer_core/graph/trajectory.py
      - perducer_core/readers
      - perducer_core/text/sentences.py
      - perducer_core/text/words.py
      - perducer_core/text/story.py
    params:
      - dataset
      - test_dataset
      - datasets
      - seed
      - title
    outs:
      - data/artifacts/uig
      - data/results/counts.json

  augment:
    cmd: python -m stages.augment
    deps:
      - data/artifacts/uig
      - stages/augment.py
      - stages/launch.py
      - stages/project.py
      - perducer_core/__init__.py
      - perducer_core/cache.py
      - perducer_core/device.py
      - perducer_core/distributed.py
      - perducer_core/errors.py
      - perducer_core/files.py
      - perducer_core/parallel.py
      - perducer_core/pretrained.py
      - perducer_core/seeds.py
      - perducer_core/settings.py
      - perducer_core/store.py
      - perducer_core/tables.py
      - perducer_core/task.py
      - perducer_core/graph/augmentation.py
      - perducer_core/graph/documents.py
      - perducer_core/graph/pickers.py
      - perducer_core/graph/popularity.py
      - perducer_core/graph/queries.py
      - perducer_core/graph/references.py
      - perducer_core/graph/statistics.py
      - perducer_core/graph/trajectory.py
      - perducer_core/text/embedder.py
      - perducer_core/text/sentences.py
    params:
      - augment
      - embedders
      - seed
    outs:
      - data/artifacts/augmented.parquet
      - data/artifacts/references.parquet
      - data/results/trajectories.json

  seed:
    cmd: python -m stages.seed
    deps:
      - data/artifacts/uig
      - data/artifacts/augmented.parquet
      - stages/launch.py
      - stages/project.py
      - stages/seed.py
      - perducer_core/__init__.py
      - perducer_core/cache.py
      - perducer_core/device.py
      - perducer_core/distributed.py
      - perducer_core/errors.py
      - perducer_core/files.py
      - perducer_core/parallel.py
      - perducer_core/pretrained.py
      - perducer_core/quantize.py
      - perducer_core/resources.py
      - perducer_core/seeds.py
      - perducer_core/settings.py
      - perducer_core/store.py
      - perducer_core/tables.py
      - perducer_core/task.py
      - perducer_core/graph/documents.py
      - perducer_core/graph/trajectory.py
      - perducer_core/phrases
      - perducer_core/text/embedder.py
      - perducer_core/text/sentences.py
      - perducer_core/text/words.py
    params:
      - seeding
      - embedders
      - profiles.${profile}.promptrank_model
    outs:
      - data/artifacts/seeds

  build_vocab:
    cmd: python -m stages.build_vocab
    deps:
      - data/artifacts/uig
      - data/artifacts/augmented.parquet
      - stages/build_vocab.py
      - stages/launch.py
      - stages/project.py
      - perducer_core/__init__.py
      - perducer_core/cache.py
      - perducer_core/distributed.py
      - perducer_core/errors.py
      - perducer_core/files.py
      - perducer_core/parallel.py
      - perducer_core/seeds.py
      - perducer_core/settings.py
      - perducer_core/store.py
      - perducer_core/tables.py
      - perducer_core/task.py
      - perducer_core/graph/documents.py
      - perducer_core/graph/trajectory.py
      - perducer_core/phrases/vocabulary.py
      - perducer_core/phrases/yake_phrases.py
      - perducer_core/text/words.py
    params:
      - profiles.${profile}.vocabulary_size
    outs:
      - data/artifacts/vocabulary

  train:
    cmd: python -m stages.train
    deps:
      - data/artifacts/uig
      - data/artifacts/references.parquet
      - data/artifacts/augmented.parquet
      - data/artifacts/seeds
      - data/artifacts/vocabulary
      - stages/folds.py
      - stages/launch.py
      - stages/project.py
      - stages/train.py
      - perducer_core/__init__.py
      - perducer_core/cache.py
      - perducer_core/device.py
      - perducer_core/distributed.py
      - perducer_core/errors.py
      - perducer_core/files.py
      - perducer_core/parallel.py
      - perducer_core/pretrained.py
      - perducer_core/quantize.py
      - perducer_core/resources.py
      - perducer_core/seeds.py
      - perducer_core/settings.py
      - perducer_core/store.py
      - perducer_core/tables.py
      - perducer_core/task.py
      - perducer_core/graph/documents.py
      - perducer_core/graph/popularity.py
      - perducer_core/graph/queries.py
      - perducer_core/graph/trajectory.py
      - perducer_core/inducer
      - perducer_core/model
      - perducer_core/phrases
      - perducer_core/text/embedder.py
      - perducer_core/text/sentences.py
      - perducer_core/text/snowball.py
      - perducer_core/text/words.py
    params:
      - encoder
      - decoder
      - seed
      - profiles.${profile}.decoder
      - profiles.${profile}.training
    outs:
      - data/artifacts/model
      - data/results/learning_curve.csv

  infer_keyphrases:
    cmd: python -m stages.infer_keyphrases
    deps:
      - data/artifacts/uig
      - data/artifacts/references.parquet
      - data/artifacts/seeds
      - data/artifacts/vocabulary
      - data/artifacts/model
      - stages/folds.py
      - stages/infer_keyphrases.py
      - stages/launch.py
      - stages/project.py
      - perducer_core/__init__.py
      - perducer_core/cache.py
      - perducer_core/device.py
      - perducer_core/distributed.py
      - perducer_core/errors.py
      - perducer_core/files.py
      - perducer_core/parallel.py
      - perducer_core/pretrained.py
      - perducer_core/quantize.py
      - perducer_core/resources.py
      - perducer_core/seeds.py
      - perducer_core/settings.py
      - perducer_core/store.py
      - perducer_core/tables.py
      - perducer_core/task.py
      - perducer_core/graph/documents.py
      - perducer_core/graph/impressions.py
      - perducer_core/graph/queries.py
      - perducer_core/graph/trajectory.py
      - perducer_core/inducer
      - perducer_core/model/attention.py
      - perducer_core/model/batches.py
      - perducer_core/model/bcell.py
      - perducer_core/model/decoders.py
      - perducer_core/model/dema.py
      - perducer_core/model/dropout.py
      - perducer_core/model/encoder.py
      - perducer_core/model/inference.py
      - perducer_core/model/network.py
      - perducer_core/model/recurrence.py
      - perducer_core/phrases
      - perducer_core/text/embedder.py
      - perducer_core/text/sentences.py
      - perducer_core/text/snowball.py
      - perducer_core/text/words.py
    params:
      - evaluate_on
      - history
    outs:
      - data/artifacts/keyphrases.parquet
      - data/artifacts/drivers.parquet
      - data/artifacts/appeal.parquet

  write_variants:
    cmd: python -m stages.write_variants
    deps:
      - data/artifacts/uig
      - data/artifacts/references.parquet
      - prompts
      - stages/write_variants.py
      - stages/launch.py
      - stages/project.py
      - perducer_core/__init__.py
      - perducer_core/cache.py
      - perducer_core/device.py
      - perducer_core/distributed.py
      - perducer_core/errors.py
      - perducer_core/files.py
      - perducer_core/pretrained.py
      - perducer_core/quantize.py
      - perducer_core/resources.py
      - perducer_core/seeds.py
      - perducer_core/settings.py
      - perducer_core/store.py
      - perducer_core/summarizers
      - perducer_core/tables.py
      - perducer_core/task.py
      - perducer_core/variants
      - perducer_core/graph/documents.py
      - perducer_core/phrases/offers.py
      - perducer_core/phrases/tagger.py
      - perducer_core/text/entailment.py
      - perducer_core/text/numerals.py
      - perducer_core/text/overlap.py
      - perducer_core/text/pair_model.py
      - perducer_core/text/sentences.py
      - perducer_core/text/snowball.py
      - perducer_core/text/stems.py
      - perducer_core/text/wordnet.py
      - perducer_core/text/words.py
    params:
      - evaluate_on
      - writing
      - max_characters
      - variants
      - temperature
      - top_p
      - seed
      - summarizer
      - summarizers
      - steering
      - profiles.${profile}.writing
      - profiles.${profile}.summarizer
    outs:
      - data/artifacts/variants.parquet

  generate:
    foreach:
      - perducer
      - generic
      - plain
      - oracle
    do:
      cmd: python -m stages.generate ${item}
      deps:
        - data/artifacts/uig
        - data/artifacts/references.parquet
        - data/artifacts/keyphrases.parquet
        - data/artifacts/variants.parquet
        - prompts
        # A rollout ranks and seeds again after each summary.
        - data/artifacts/seeds
        - data/artifacts/vocabulary
        - data/artifacts/model
        - stages/cues.py
        - stages/folds.py
        - stages/generate.py
        - stages/launch.py
        - stages/project.py
        - perducer_core/__init__.py
        - perducer_core/cache.py
        - perducer_core/device.py
        - perducer_core/distributed.py
        - perducer_core/errors.py
        - perducer_core/files.py
        - perducer_core/parallel.py
        - perducer_core/pretrained.py
        - perducer_core/quantize.py
        - perducer_core/resources.py
        - perducer_core/seeds.py
        - perducer_core/settings.py
        - perducer_core/store.py
        - perducer_core/tables.py
        - perducer_core/task.py
        - perducer_core/graph/documents.py
        - perducer_core/graph/queries.py
        - perducer_core/graph/trajectory.py
        - perducer_core/inducer/article.py
        - perducer_core/inducer/lexicon.py
        - perducer_core/inducer/library.py
        - perducer_core/inducer/memory.py
        - perducer_core/inducer/queries.py
        - perducer_core/inducer/ranking.py
        - perducer_core/model/attention.py
        - perducer_core/model/batches.py
        - perducer_core/model/bcell.py
        - perducer_core/model/decoders.py
        - perducer_core/model/dema.py
        - perducer_core/model/dropout.py
        - perducer_core/model/encoder.py
        - perducer_core/model/inference.py
        - perducer_core/model/network.py
        - perducer_core/model/recurrence.py
        - perducer_core/phrases
        - perducer_core/summarizers
        - perducer_core/text/embedder.py
        - perducer_core/text/sentences.py
        - perducer_core/text/snowball.py
        - perducer_core/text/words.py
        - perducer_core/variants/choose.py
      params:
        - evaluate_on
        - k
        - temperature
        - top_p
        - seed
        - rollout
        - history
        - summarizer
        - summarizers
        - steering
        - seeding
        - embedders
        - writing
        - max_characters
        - profiles.${profile}.writing
        - profiles.${profile}.promptrank_model
        - profiles.${profile}.rollout
        - profiles.${profile}.summarizer
        - profiles.${profile}.steering
      outs:
        - data/artifacts/summaries/${item}.parquet

  # The next three have no stages until their lists in params.yaml name some.
  compare:
    foreach: ${compare}
    do:
      cmd: python -m stages.compare ${item}
      deps:
        - data/artifacts/uig
        - data/artifacts/references.parquet
        - data/artifacts/keyphrases.parquet
        - prompts
        - stages/baselines.py
        - stages/compare.py
        - stages/cues.py
        - stages/launch.py
        - stages/project.py
        - perducer_core/__init__.py
        - perducer_core/cache.py
        - perducer_core/device.py
        - perducer_core/distributed.py
        - perducer_core/errors.py
        - perducer_core/files.py
        - perducer_core/parallel.py
        - perducer_core/pretrained.py
        - perducer_core/quantize.py
        - perducer_core/resources.py
        - perducer_core/seeds.py
        - perducer_core/settings.py
        - perducer_core/store.py
        - perducer_core/tables.py
        - perducer_core/task.py
        - perducer_core/baselines/cued.py
        - perducer_core/baselines/fitting.py
        - perducer_core/baselines/learner.py
        - perducer_core/baselines/options.py
        - perducer_core/baselines/prompting
        - perducer_core/baselines/results.py
        - perducer_core/baselines/simcls
        - perducer_core/baselines/study.py
        - perducer_core/graph/documents.py
        - perducer_core/graph/impressions.py
        - perducer_core/graph/queries.py
        - perducer_core/graph/slates.py
        - perducer_core/graph/splits.py
        - perducer_core/graph/trajectory.py
        - perducer_core/inducer/article.py
        - perducer_core/inducer/lexicon.py
        - perducer_core/inducer/library.py
        - perducer_core/inducer/memory.py
        - perducer_core/inducer/queries.py
        - perducer_core/inducer/ranking.py
        - perducer_core/model
        - perducer_core/phrases
        - perducer_core/readers/corpus.py
        - perducer_core/summarizers
        - perducer_core/text/embedder.py
        - perducer_core/text/overlap.py
        - perducer_core/text/sentences.py
        - perducer_core/text/snowball.py
        - perducer_core/text/stems.py
        - perducer_core/text/wordnet.py
        - perducer_core/text/words.py
      params:
        - systems.${item}
        - evaluate_on
        - k
        - temperature
        - top_p
        - seed
        - rollout
        - history
        - summarizer
        - summarizers
        - steering
        - embedders
        - profile
        - profiles.${profile}.rollout
        - profiles.${profile}.summarizer
        - profiles.${profile}.steering
      outs:
        - data/artifacts/summaries/${item}

  rival:
    foreach: ${rivals}
    do:
      cmd: python -m stages.rival ${item}
      deps:
        - data/artifacts/uig
        - data/artifacts/references.parquet
        - stages/baselines.py
        - stages/launch.py
        - stages/project.py
        - stages/rival.py
        - perducer_core/__init__.py
        - perducer_core/cache.py
        - perducer_core/device.py
        - perducer_core/distributed.py
        - perducer_core/errors.py
        - perducer_core/files.py
        - perducer_core/parallel.py
        - perducer_core/pretrained.py
        - perducer_core/quantize.py
        - perducer_core/resources.py
        - perducer_core/seeds.py
        - perducer_core/settings.py
        - perducer_core/store.py
        - perducer_core/tables.py
        - perducer_core/task.py
        - perducer_core/baselines/bart.py
        - perducer_core/baselines/fitting.py
        - perducer_core/baselines/gtp
        - perducer_core/baselines/learner.py
        - perducer_core/baselines/options.py
        - perducer_core/baselines/pens
        - perducer_core/baselines/recommenders
        - perducer_core/baselines/results.py
        - perducer_core/baselines/signature
        - perducer_core/baselines/study.py
        - perducer_core/graph/documents.py
        - perducer_core/graph/impressions.py
        - perducer_core/graph/queries.py
        - perducer_core/graph/slates.py
        - perducer_core/graph/splits.py
        - perducer_core/graph/trajectory.py
        - perducer_core/model
        - perducer_core/phrases/candidates.py
        - perducer_core/phrases/distinct.py
        - perducer_core/phrases/tagger.py
        - perducer_core/phrases/vocabulary.py
        - perducer_core/phrases/yake_phrases.py
        - perducer_core/readers/corpus.py
        - perducer_core/summarizers
        - perducer_core/text/embedder.py
        - perducer_core/text/overlap.py
        - perducer_core/text/sentences.py
        - perducer_core/text/snowball.py
        - perducer_core/text/stems.py
        - perducer_core/text/vectors.py
        - perducer_core/text/wordnet.py
        - perducer_core/text/words.py
      params:
        - trained.${item}
        - evaluate_on
        - seed
        - history
        - embedders
        - profile
      outs:
        - data/artifacts/summaries/${item}

  outside:
    foreach: ${outside}
    do:
      cmd: python -m stages.outside ${item}
      deps:
        - data/raw/outside/${item}
        - data/artifacts/uig
        - stages/launch.py
        - stages/outside.py
        - stages/project.py
        - perducer_core/__init__.py
        - perducer_core/cache.py
        - perducer_core/device.py
        - perducer_core/distributed.py
        - perducer_core/errors.py
        - perducer_core/files.py
        - perducer_core/parallel.py
        - perducer_core/pretrained.py
        - perducer_core/quantize.py
        - perducer_core/seeds.py
        - perducer_core/settings.py
        - perducer_core/store.py
        - perducer_core/tables.py
        - perducer_core/task.py
        - perducer_core/baselines/outside.py
        - perducer_core/baselines/results.py
        - perducer_core/baselines/study.py
        - perducer_core/graph/documents.py
        - perducer_core/graph/queries.py
        - perducer_core/graph/trajectory.py
        - perducer_core/phrases/distinct.py
        - perducer_core/phrases/vocabulary.py
        - perducer_core/phrases/yake_phrases.py
        - perducer_core/readers/delimited.py
        - perducer_core/readers/headings.py
        - perducer_core/readers/limits.py
        - perducer_core/readers/pieces.py
        - perducer_core/readers/records.py
        - perducer_core/readers/streams.py
        - perducer_core/readers/table.py
        - perducer_core/readers/typed.py
        - perducer_core/summarizers
        - perducer_core/text/sentences.py
        - perducer_core/text/snowball.py
        - perducer_core/text/words.py
      params:
        - evaluate_on
      outs:
        - data/artifacts/summaries/${item}

  evaluate:
    cmd: python -m stages.evaluate
    deps:
      - data/artifacts/uig
      - data/artifacts/references.parquet
      - data/artifacts/summaries
      - data/artifacts/variants.parquet
      - data/artifacts/drivers.parquet
      - data/artifacts/appeal.parquet
      - stages/evaluate.py
      - stages/launch.py
      - stages/project.py
      - perducer_core/__init__.py
      - perducer_core/cache.py
      - perducer_core/device.py
      - perducer_core/distributed.py
      - perducer_core/errors.py
      - perducer_core/files.py
      - perducer_core/parallel.py
      - perducer_core/pretrained.py
      - perducer_core/quantize.py
      - perducer_core/resources.py
      - perducer_core/seeds.py
      - perducer_core/settings.py
      - perducer_core/store.py
      - perducer_core/tables.py
      - perducer_core/task.py
      - perducer_core/baselines/learner.py
      - perducer_core/baselines/results.py
      - perducer_core/baselines/study.py
      - perducer_core/evaluation
      - perducer_core/graph/documents.py
      - perducer_core/graph/impressions.py
      - perducer_core/graph/queries.py
      - perducer_core/graph/trajectory.py
      - perducer_core/inducer/drivers.py
      - perducer_core/model
      - perducer_core/phrases/distinct.py
      - perducer_core/phrases/vocabulary.py
      - perducer_core/phrases/yake_phrases.py
      - perducer_core/summarizers
      - perducer_core/text
      - perducer_core/variants/choose.py
    params:
      - dataset
      - test_dataset
      - summarizer
      - rollout
      - history
      - compare
      - rivals
      - outside
      - summarizers
      - steering
      - measures
      - measure_models
      - profiles.${profile}.summarizer
      - profiles.${profile}.rollout
      - profiles.${profile}.steering
      - evaluate_on
      - seed
    outs:
      - data/results/details.json
      - data/results/scores.parquet
      - data/results/by_history.csv
      - data/results/report.html
    metrics:
      - data/results/metrics.json:
          cache: false

plots:
  - Learning curve:
      template: simple
      x: epoch
      y:
        data/results/learning_curve.csv:
          - keyphrase_loss
          - validation_loss
      y_label: loss
  - ROUGE-L by history length:
      x: history_length
      y:
        data/results/by_history.csv:
          - perducer_rouge_l
          - generic_rouge_l
      y_label: ROUGE-L
  - Gain by history length:
      x: history_length
      y:
        data/results/by_history.csv: perducer_gain
      y_label: gain
