# Run:        dvc repro
# Try a value: dvc exp run -S k=15     (-S edits this file; `git checkout params.yaml` undoes it)
# `auto` means the profile's choice. docs/parameters.md describes every key.

dataset: sample       # a folder under data/raw; its format is detected
test_dataset: none    # or another folder, to train on `dataset` and test there
profile: quick        # quick | full | paper
evaluate_on: test     # test | validation; tune on validation only
seed: 0

# These retrain the model.
encoder: c_mega       # c_mega | c_ema | d_ema | b_rnn | stateless | none | an import path
reader_features: true # false leaves the history to the encoder alone
decoder: auto         # auto | document | vocabulary
seeding: promptrank   # promptrank | sbert
title: hidden         # hidden | visible: whether every system may read the title of the article it heads

# These reuse the trained model.
k: 10                 # cues for each summary (paper: 10)
writing: auto         # auto | variants: written once, checked, chosen by the cues | direct: the paper's way
max_characters:       # the longest variant; empty is 90
temperature: 0.2      # 0 is greedy (paper: 0.2); variants are always greedy
top_p: 0.9            # (paper: 0.9)
rollout: auto         # auto | fixed | generated | gold
history: full         # full | clicks_only
summarizer: auto      # auto, a name from `summarizers`, or a server: llama3.2@http://127.0.0.1:11434/v1
measures: []          # slow, optional measures: any keys of `measure_models`

# These add rows to the results, as in -S 'compare=[two_shot,retrieval]'.
compare: []           # frozen baselines: entries of `systems`
rivals: []            # trained baselines: entries of `trained`
outside: []           # files of predictions in data/raw/outside

variants:
  angles: 4           # the most passages that get a headline; each costs about three seconds an article
  examples: examples.jsonl  # the house style: a table in prompts/ | titles | summaries, which are readers' own
  checker: MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli
  multilingual_checker: MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7

distributed:          # for seed, train, write_variants and generate; see docs/operations.md
  processes: 1        # on each machine
  machines: 1
  address:            # HOST:PORT of this machine, if there are others

augment:
  shuffle: auto       # double shuffling (algorithm 2) adds a spliced copy of each trajectory; auto: under `paper`
  sources: 4          # windows spliced into a copy
  min_window: 2       # events in a window
  max_window: 6
  gap: 25             # events kept between windows
  perturb: true       # Markovian perturbation (algorithm 3) of spliced and surrogate summaries
  probability: 0.8
  contrast: true      # draw the replacement by all clicks against skips; false is equation 11, with:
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
  precision: bfloat16  # on a CPU: bfloat16, where it has that | int8, for T5 | auto, which is float32

measure_models:
  entailment: facebook/bart-large-mnli
  bertscore: FacebookAI/roberta-base
  embedding_distance: sentence-transformers/all-MiniLM-L6-v2
  bartscore: facebook/bart-large-cnn
  bleurt:             # a checkpoint's folder or Hugging Face name
  ape:                # a file of word vectors; as published, glove.6B.100d.txt
  g_eval:             # the judge: an entry of `summarizers` with the served back end

summarizers:
  extractive:
    backend: extractive
  highlights:               # the passage that the cues choose, or else the lead
    backend: highlights
  smollm3:
    backend: causal
    model: HuggingFaceTB/SmolLM3-3B
    batch_size: 16
    precision: int8   # on a CPU; auto is float32, which takes 13 GB
  flan_t5_large:
    backend: seq2seq
    model: google/flan-t5-large
    batch_size: 16
    precision: auto
  flan_t5:
    backend: seq2seq
    model: google/flan-t5-base
    batch_size: 32
    precision: auto   # on a CPU: auto, which is float32 | bfloat16 | int8
  smollm2_135m:
    backend: causal
    model: HuggingFaceTB/SmolLM2-135M-Instruct
    batch_size: 16
    precision: auto
  smollm2_360m:
    backend: causal
    model: HuggingFaceTB/SmolLM2-360M-Instruct
    batch_size: 8
    precision: auto
  smollm2:
    backend: causal
    model: HuggingFaceTB/SmolLM2-1.7B-Instruct
    batch_size: 8
    precision: auto
  # The paper's other five models. None of them has been run with this code; see docs/parameters.md.
  qwen2_5:
    backend: causal
    model: Qwen/Qwen2.5-0.5B-Instruct
    batch_size: 8
  mistral_7b:
    backend: causal
    model: mistralai/Mistral-7B-Instruct-v0.1   # the paper names no version, and describes this one
    batch_size: 4
  zephyr_7b:
    backend: causal
    model: HuggingFaceH4/zephyr-7b-beta
    batch_size: 4
  llama2_13b:
    backend: causal
    model: meta-llama/Llama-2-13b-chat-hf   # gated: accept its licence and log in to Hugging Face
    batch_size: 2
  deepseek_14b:
    backend: causal
    model: deepseek-ai/DeepSeek-R1-Distill-Qwen-14B
    batch_size: 2
    thinking_tokens: 2048   # beside the summary's own limit; the thinking is removed
  served:                   # any OpenAI-compatible server: vLLM, llama.cpp, Ollama or a hosted service
    backend: served
    address:                # such as http://127.0.0.1:8000/v1
    model:                  # the server's own name for it
    key_variable: PERDUCER_API_KEY   # the NAME of the environment variable with the key, if one is needed
    concurrency: 4          # requests at a time
    timeout: 120            # seconds for one request
    retries: 5
    context_tokens:         # the server's context; null keeps an article to 2,048 tokens
    max_new_tokens:         # null is the data set's limit; a reply that reaches it is not scored
    thinking_tokens: 0      # for a reasoning model, such as 2048
  bart_cnn:
    backend: vanilla        # takes no instruction: cues reach it as theme sentences before the article
    model: facebook/bart-large-cnn
    batch_size: 32
    theme_sentences: 3
  bigbird:                  # never run with its real weights
    backend: vanilla
    model: google/bigbird-pegasus-large-arxiv
    batch_size: 4
    theme_sentences: 3

# For `compare` and `perducer contest`; see docs/contest.md. `summarizer: auto` is the run's own.
systems:
  cued: {method: cues, summarizer: auto, cues: perducer}      # PerDucer's cues in the prompt, as in the paper
  frequent: {method: cues, summarizer: auto, cues: frequent}  # the reader's commonest past phrases; no network
  zero_shot: {method: zero_shot, summarizer: auto}
  two_shot: {method: two_shot, summarizer: auto}
  chaining: {method: chaining, summarizer: auto}
  retrieval: {method: retrieval, summarizer: auto}
  bart_plain: {method: cues, summarizer: bart_cnn, cues: plain}
  bart_cued: {method: cues, summarizer: bart_cnn, cues: perducer}
  bart_oracle: {method: cues, summarizer: bart_cnn, cues: oracle}
  bigbird_plain: {method: cues, summarizer: bigbird, cues: plain}
  bigbird_cued: {method: cues, summarizer: bigbird, cues: perducer}
  bigbird_oracle: {method: cues, summarizer: bigbird, cues: oracle}
  simcls_plain: {method: simcls, summarizer: bart_cnn, cues: plain, size: auto}
  simcls_cued: {method: simcls, summarizer: bart_cnn, cues: perducer, size: auto}
  simcls_oracle: {method: simcls, summarizer: bart_cnn, cues: oracle, size: auto}

# For `rivals`; see docs/experiments.md.
trained:
  gtp:
    method: gtp
    size: auto                # auto | quick | paper
    protocol: zero_shot       # zero_shot | intra_user | inter_user
    sampling: random          # random | diversity | similarity: a reader's summaries to fine-tune on
    control_code: true
    masked_user_modelling: true
    self_boosting: true
    pretrain_on: pens_sh      # pens_sh | pens | none
    fusion: late              # late | early
    recommender:
      trained: true           # false takes the code from plain BART
      code: interested        # interested | history | user
      quantile: 0.5           # the share of a history, least popular first, that is `interested`
  gtp_intra: {method: gtp, size: auto, protocol: intra_user}
  gtp_inter: {method: gtp, size: auto, protocol: inter_user}
  pens_nrms_1: {method: pens, size: auto, recommender: {encoder: nrms}, injection: 1}
  pens_nrms_2: {method: pens, size: auto, recommender: {encoder: nrms}, injection: 2}
  pens_naml_1: {method: pens, size: auto, recommender: {encoder: naml}, injection: 1}
  pens_naml_2: {method: pens, size: auto, recommender: {encoder: naml}, injection: 2}
  pens_ebnr_1: {method: pens, size: auto, recommender: {encoder: ebnr}, injection: 1}
  pens_ebnr_2: {method: pens, size: auto, recommender: {encoder: ebnr}, injection: 2}
  sp_individual: {method: signature, size: auto, selection: individual}
  sp_holistic: {method: signature, size: auto, selection: holistic}

profiles:
  quick:              # small models and our defaults: minutes on two cores
    promptrank_model: google-t5/t5-small
    history_words: 150  # of an article that is never ranked, for its node; empty is all
    vocabulary_size: 20000
    decoder: document
    rollout: fixed
    summarizer: smollm3
    writing: variants
    training:
      width: 64
      epochs: 10
      min_updates: 80  # a small data set gets smaller batches and more epochs, to reach this many
      batch_size: 32  # trajectories; one pass supervises all of a trajectory's summaries
      learning_rate: 0.02
      decay: linear
      weight_decay: 0.01
      dropout: 0.1
      position_weight: 0.0
      click_weight: 1.0
      article_phrases: true  # the vocabulary decoder offers only phrases in the article's words
      averaging: 0.9
      encoder_caution: 10000  # with this many opened articles, the encoder's states start at half strength
      max_steps: 200
  full:               # our defaults at the paper's sizes
    promptrank_model: google-t5/t5-base
    history_words: 150
    vocabulary_size: 176000
    decoder: document
    rollout: fixed
    summarizer: smollm3
    writing: variants
    training:
      width: 768
      epochs: 10
      min_updates: 80
      batch_size: 128
      learning_rate: 0.02
      decay: linear
      weight_decay: 0.01
      dropout: 0.1
      position_weight: 0.0
      click_weight: 1.0
      article_phrases: true
      averaging: 0.9
      encoder_caution: 10000
      max_steps: 200
  paper:              # the paper's own system
    promptrank_model: google-t5/t5-base
    history_words:
    vocabulary_size: 176000
    decoder: vocabulary
    rollout: generated
    summarizer: smollm2
    writing: direct
    training:
      width: 768
      epochs: 6
      min_updates: 0
      batch_size: 128
      learning_rate: 0.0003
      decay: none
      weight_decay: 0.01
      dropout: 0.1
      position_weight: 0.5
      click_weight: 0.0
      article_phrases: false
      averaging: 0.0
      encoder_caution: 10000
      max_steps: 200
