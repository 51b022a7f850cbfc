stages:
  # DVC does not follow imports. So this stage hashes each other stage's imports, and they depend on that stamp.
  stamp_code:
    cmd: python -m stages.stamp_code
    deps:
      - perducer_core
      - stages
    params:
      - encoder
      - summarizers
    outs:
      - data/artifacts/code

  build_uig:
    cmd: python -m stages.build_uig
    deps:
      - data/artifacts/code/build_uig
      - data/raw/${dataset}
      - data/raw/${test_dataset}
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
      - data/artifacts/code/augment
      - data/artifacts/uig
    params:
      - augment
      - profile
      - embedders
      - seed
    outs:
      - data/artifacts/augmented.parquet
      - data/artifacts/references.parquet
      - data/results/trajectories.json

  seed:
    cmd: python -m stages.seed
    deps:
      - data/artifacts/code/seed
      - data/artifacts/uig
      - data/artifacts/augmented.parquet
    params:
      - seeding
      - embedders
      - profiles.${profile}.promptrank_model
      - profiles.${profile}.history_words
    outs:
      - data/artifacts/seeds

  build_vocab:
    cmd: python -m stages.build_vocab
    deps:
      - data/artifacts/code/build_vocab
      - data/artifacts/uig
      - data/artifacts/augmented.parquet
    params:
      - decoder
      - profiles.${profile}.decoder
      - profiles.${profile}.vocabulary_size
    outs:
      - data/artifacts/vocabulary

  train:
    cmd: python -m stages.train
    deps:
      - data/artifacts/code/train
      - data/artifacts/uig
      - data/artifacts/references.parquet
      - data/artifacts/augmented.parquet
      - data/artifacts/seeds
      - data/artifacts/vocabulary
    params:
      - encoder
      - reader_features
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
      - data/artifacts/code/infer_keyphrases
      - data/artifacts/uig
      - data/artifacts/references.parquet
      - data/artifacts/seeds
      - data/artifacts/vocabulary
      - data/artifacts/model
    params:
      - evaluate_on
      - history
    outs:
      - data/artifacts/keyphrases.parquet
      - data/artifacts/swapped_keyphrases.parquet
      - data/artifacts/drivers.parquet  # attributions: the past events behind each keyphrase
      - data/artifacts/appeal.parquet  # the scores of held-out clicks

  write_variants:
    cmd: python -m stages.write_variants
    deps:
      - data/artifacts/code/write_variants
      - data/artifacts/uig
      - data/artifacts/references.parquet
      - prompts
    params:
      - evaluate_on
      - writing
      - max_characters
      - variants
      - embedders
      - top_p
      - seed
      - summarizer
      - summarizers
      - profiles.${profile}.writing
      - profiles.${profile}.summarizer
    outs:
      - data/artifacts/variants.parquet
      - data/artifacts/variant_costs.parquet

  generate:
    foreach:  # each system, and the parameter that shapes its cues; `plain` has none, so `k` leaves it alone
      perducer: k
      generic: k
      plain: title
      oracle: k
      swapped: k
    do:
      cmd: python -m stages.generate ${key}
      deps:
        - data/artifacts/code/generate
        - data/artifacts/uig
        - data/artifacts/references.parquet
        - data/artifacts/keyphrases.parquet
        - data/artifacts/swapped_keyphrases.parquet
        - data/artifacts/variants.parquet
        - prompts
        # A rollout ranks and seeds again after each summary.
        - data/artifacts/seeds
        - data/artifacts/vocabulary
        - data/artifacts/model
      params:
        - evaluate_on
        - ${item}
        - temperature
        - top_p
        - seed
        - rollout
        - history
        - summarizer
        - summarizers
        - seeding
        - embedders
        - writing
        - max_characters
        - profiles.${profile}.writing
        - profiles.${profile}.promptrank_model
        - profiles.${profile}.rollout
        - profiles.${profile}.summarizer
      outs:
        - data/artifacts/summaries/${key}.parquet

  # The next three have no stages until their lists in params.yaml name some.
  compare:
    foreach: ${compare}
    do:
      cmd: python -m stages.compare ${item}
      deps:
        - data/artifacts/code/compare
        - data/artifacts/uig
        - data/artifacts/references.parquet
        - data/artifacts/keyphrases.parquet
        - data/artifacts/swapped_keyphrases.parquet
        - prompts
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
        - embedders
        - writing
        - variants
        - max_characters
        - profile
        - profiles.${profile}.writing
        - profiles.${profile}.rollout
        - profiles.${profile}.summarizer
      outs:
        - data/artifacts/summaries/${item}

  rival:
    foreach: ${rivals}
    do:
      cmd: python -m stages.rival ${item}
      deps:
        - data/artifacts/code/rival
        - data/artifacts/uig
        - data/artifacts/references.parquet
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
        - data/artifacts/code/outside
        - data/raw/outside/${item}
        - data/artifacts/uig
      params:
        - evaluate_on
      outs:
        - data/artifacts/summaries/${item}

  evaluate:
    cmd: python -m stages.evaluate
    deps:
      - data/artifacts/code/evaluate
      - data/artifacts/uig
      - data/artifacts/references.parquet
      - data/artifacts/summaries
      - data/artifacts/variants.parquet
      - data/artifacts/variant_costs.parquet
      - data/artifacts/drivers.parquet
      - data/artifacts/appeal.parquet
    params:  # The report lists the run's settings.
      - dataset
      - test_dataset
      - datasets
      - profile
      - evaluate_on
      - seed
      - encoder
      - reader_features
      - decoder
      - seeding
      - title
      - k
      - writing
      - max_characters
      - temperature
      - top_p
      - rollout
      - history
      - summarizer
      - summarizers
      - variants
      - augment
      - embedders
      - compare
      - systems
      - rivals
      - outside
      - measures
      - measure_models
      - profiles.${profile}
    outs:
      - data/results/details.json
      - data/results/scores.parquet
      - data/results/by_history.csv
      - data/results/by_system.csv
      - data/results/report.html
      - data/results/predictions
    metrics:
      - data/results/metrics.json:
          cache: false

plots:
  - Gain by system:
      template: bar_horizontal
      x: gain
      y:
        data/results/by_system.csv: system
  - ROUGE-L by system:
      template: bar_horizontal
      x: rouge_l
      y:
        data/results/by_system.csv: system
  - Learning curve:
      template: scatter  # A line would join one fold's last epoch to the next one's first.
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
