#!/usr/bin/env bash
# Runs the workbook's Python for ctest. Status 77, "skipped", where ./kwb has not set it up.
set -euo pipefail
root=$(readlink -f "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../..")
# shellcheck source=common/scripts/environment.sh
source "$root/common/scripts/environment.sh"

if [[ ! -e $KWB_VENV/.kwb-dev ]]; then
  say "skipped: this test needs the Python packages that ./kwb setup installs"
  exit 77
fi
[[ -z ${KWB_USES_TORCH:-} || ! -x $torch_python ]] || python=$torch_python
exec "$python" "$@"
