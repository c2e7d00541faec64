"""The files in `$HERMES_HOME`: the config, the state database and the decision log. None imports Hermes."""
