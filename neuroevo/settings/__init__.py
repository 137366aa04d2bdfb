"""Reading what users write: YAML files, validated into models, with mistakes explained."""
