#!/bin/sh
# The English tagger and WordNet, from conda-forge and Debian where their clients are here. Nothing is
# installed, so this needs no root. `perducer setup` then takes what is still missing from its makers.
set -u
found() { python -c "from perducer_core.text.$1 import find_$1 as find; raise SystemExit(not find())"; }
resources=$(python -c "from perducer_core.core.paths import resource_folder; print(resource_folder().absolute())")
export PERDUCER_RESOURCES="$resources"
mkdir -p "$resources" && scratch=$(mktemp -d "$resources/.fetch.XXXXXX") && cd "$scratch" || exit 1
trap 'rm -rf "$scratch"' EXIT

if conda=$(command -v micromamba || command -v mamba || command -v conda) && ! found tagger; then
    "$conda" create --quiet --yes --no-deps --prefix "$scratch/conda" --override-channels --channel conda-forge \
        spacy-model-en_core_web_sm=3.8 &&
        mv "$(dirname "$(find conda -path '*en_core_web_sm-3.8.*' -type d -name tagger)")" \
            "$resources/en_core_web_sm-3.8"
fi

if command -v apt-get >/dev/null && ! found wordnet; then
    # Containers ship without package lists, and only root may update the system's.
    apt() { apt-get -qq -o "Dir::State::Lists=$scratch/lists" -o "Dir::Cache=$scratch" "$@"; }
    mkdir -p lists/partial
    apt update && apt download wordnet-base && dpkg -x wordnet-base*.deb debian &&
        mv debian/usr/share/wordnet "$resources/wordnet"
fi

perducer setup
