# Run:        dvc repro
# Try a value: dvc exp run -S k=15     (-S edits this file; `git checkout params.yaml` undoes it)
# `auto` means the profile's choice. docs/parameters.md describes every key.

dataset: sample       # a folder under data/raw; its format is detected
test_dataset: none    # or another folder, to train on `dataset` and test there
profile: quick        # quick | full | paper
evaluate_on: test     # test | validation; tune on validation only
seed: 0

# These retrain the model.
encoder: c_mega       # c_mega | c_ema | d_ema | b_rnn | none
decoder: auto         # auto | document | vocabulary
seeding: promptrank   # promptrank | sbert

# These reuse the trained model.
k: 10                 # cues for each summary (paper: 10)
temperature: 0.2      # 0 is greedy (paper: 0.2)
top_p: 0.9            # (paper: 0.9)
rollout: auto         # auto | fixed | generated | gold
history: full         # full | clicks_only
summarizer: auto      # auto, or a name from `summarizers`
steering: auto        # auto, or the strength of the bias towards unused cues; 0 is prompt-only
measures: []          # slow, optional measures: entailment, bertscore, embedding_distance

augment:
  shuffle: true       # double shuffling (algorithm 2): adds one spliced copy of each trajectory
  sources: 4          # windows spliced into a copy
  min_window: 2       # events in a window
  max_window: 6
  gap: 25             # events kept between windows
  perturb: true       # Markovian perturbation (algorithm 3) of spliced and surrogate summaries
  probability: 0.8
  context: 10         # clicks that a replacement sentence should resemble
  decay: 0.3

# An entry is optional: any folder under data/raw runs with its format's defaults.
datasets:
  sample:
    split: document   # it has PENS's layout, which would otherwise get PENS's protocol
    max_new_tokens: 40  # invented names take many tokens (paper: 25)
  reddit:
    max_test_queries: 150
  personalsum:
    language: nb
    folds: 3
  squality:
    folds: 3

embedders:
  english: sentence-transformers/all-MiniLM-L6-v2
  multilingual: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2

measure_models:
  entailment: facebook/bart-large-mnli
  bertscore: FacebookAI/roberta-base
  embedding_distance: sentence-transformers/all-MiniLM-L6-v2

summarizers:
  extractive:
    backend: extractive
  flan_t5:
    backend: seq2seq
    model: google/flan-t5-base
    batch_size: 32
  smollm2_360m:
    backend: causal
    model: HuggingFaceTB/SmolLM2-360M-Instruct
    batch_size: 8
  smollm2:
    backend: causal
    model: HuggingFaceTB/SmolLM2-1.7B-Instruct
    batch_size: 8

profiles:
  quick:              # small models and our defaults: minutes on two cores
    promptrank_model: google-t5/t5-small
    vocabulary_size: 20000
    decoder: document
    rollout: fixed
    summarizer: flan_t5
    steering: 3.0
    training:
      width: 64
      epochs: 6
      min_updates: 80  # a small data set gets more epochs, to reach this many
      batch_size: 8   # trajectories; one pass supervises all of a trajectory's summaries
      learning_rate: 0.02
      weight_decay: 0.01
      dropout: 0.1
      position_weight: 0.5
      averaging: 0.9
      encoder_caution: 10000  # summaries at which the encoder has half its say; 0 gives it all
      max_steps: 200
  full:               # our defaults at the paper's sizes
    promptrank_model: google-t5/t5-base
    vocabulary_size: 176000
    decoder: document
    rollout: fixed
    summarizer: smollm2
    steering: 3.0
    training:
      width: 768
      epochs: 6
      min_updates: 80
      batch_size: 128
      learning_rate: 0.0003
      weight_decay: 0.01
      dropout: 0.1
      position_weight: 0.5
      averaging: 0.9
      encoder_caution: 10000
      max_steps: 200
  paper:              # the paper's own system
    promptrank_model: google-t5/t5-base
    vocabulary_size: 176000
    decoder: vocabulary
    rollout: generated
    summarizer: smollm2
    steering: 0.0
    training:
      width: 768
      epochs: 6
      min_updates: 0
      batch_size: 128
      learning_rate: 0.0003
      weight_decay: 0.01
      dropout: 0.1
      position_weight: 0.5
      averaging: 0.0
      encoder_caution: 10000
      max_steps: 200
