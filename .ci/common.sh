# The steps of .ci/run and .ci/full. Each is a function named step_NAME.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

shared=$(cd ../shared && pwd) # the cell cases, the published data and kernelcheck.py
cache=${XDG_CACHE_HOME:-$HOME/.cache}/sheen-ci
peers=${SHEEN_CI_PEERS:-$cache/peers-$(sha256sum <.ci/environment.yml | cut -c1-12)}
web=$cache/web-$(sha256sum <.ci/web/package-lock.json | cut -c1-12)
cuda=$cache/cuda-$(sha256sum <.ci/cuda.yml | cut -c1-12)
science=$cache/science-$(sha256sum <.ci/peers.yml | cut -c1-12)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
prefix="$work/a prefix"

export PATH="$PATH:/usr/local/go/bin"
export PYTHONDONTWRITEBYTECODE=1

fail() {
	echo "FAIL: $*" >&2
	exit 1
}

# run_steps runs the named steps in order, after getting the tools that they use.
run_steps() {
	local step began
	for step in "$@"; do
		declare -F "step_$step" >/dev/null || fail "there is no step named $step"
	done
	for step in tools "$@"; do
		echo "=== $step"
		began=$SECONDS
		"step_$step"
		echo "=== $step passed in $((SECONDS - began)) s"
	done
}

step_tools() {
	debian_packages chromium chromium fonts-liberation
	[[ -n ${SHEEN_CI_PEERS:-} ]] || conda_environment "$peers" .ci/environment.yml
	conda_environment "$cuda" .ci/cuda.yml
	debian_packages npm npm
	debian_packages c++ g++
	if [[ ! -e $web/ready ]]; then
		mkdir -p "$web"
		cp .ci/web/package*.json "$web"
		(cd "$web" && npm ci --silent --no-audit --no-fund && touch ready)
	fi
	mkdir -p "$work/data" # the data sets, for SHEEN_DATA
	ln -sf "$shared"/data/* "$web/node_modules/jspsych" "$work/data"
}

conda_environment() {
	if [[ ! -e $1/ready ]]; then
		rm -rf "$1"
		micromamba create --quiet --yes --prefix "$1" --override-channels --channel conda-forge --file "$2"
		touch "$1/ready"
	fi
}

# debian_packages installs the packages that follow a command's name, unless the command is there.
debian_packages() {
	if ! command -v "$1" >/dev/null; then
		apt-get update -qq
		DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${@:2}" >/dev/null
	fi
}

# golangci-lint finds cached results by a package's content, but they hold the paths of the checkout
# that made them. So each checkout has a cache of its own.
step_lint() {
	local tags=browser,distribution,hub,slurm,toolkit,cu target=$cuda/targets/x86_64-linux
	export CPATH=$target/include LIBRARY_PATH=$target/lib/stubs
	go vet -tags $tags ./...
	GOLANGCI_LINT_CACHE=$cache/lint-$(pwd -P | sha256sum | cut -c1-12) "$peers/bin/golangci-lint" run --build-tags $tags ./...
	unset CPATH LIBRARY_PATH
}

step_macos() {
	GOOS=darwin GOARCH=arm64 go vet ./...
}

step_python() {
	local files file
	mapfile -t files < <(git ls-files '*.py')
	"$peers/bin/ruff" check --no-cache "${files[@]}"
	"$peers/bin/ruff" format --no-cache --check "${files[@]}"
	for file in "${files[@]}"; do # one by one, since scripts in different folders share names
		"$peers/bin/mypy" --strict --no-warn-unused-configs --config-file .ci/mypy.ini --cache-dir "$work/mypy" "$file"
	done
}

step_javascript() {
	mkdir "$work/web"
	cp -r .ci/web/* stdlib/psy/page "$work/web"
	ln -s "$web/node_modules" "$work/web"
	(cd "$work/web" && node_modules/.bin/tsc && node_modules/.bin/biome check --error-on-warnings page)
}

# The peers are not on the PATH here: the tests must do without them.
step_test() {
	local status=0
	go test -v -timeout 20m ./... >"$work/test.log" 2>&1 || status=$?
	grep -Ev '^(=== |PASS$| *--- PASS)' "$work/test.log"
	((status == 0)) || fail "go test ./..."
	if grep -q -e '--- SKIP' "$work/test.log"; then
		fail "a test was skipped"
	fi
}

# installed runs a command with the peers and an installed sheen, and none of the user's settings.
# The install is made as awkwardly as a user might: under a strict umask, to a path with a space,
# and from a checkout and a build cache that are gone before anything uses it.
installed() {
	if [[ ! -e $prefix ]]; then
		mkdir -p "$work/checkout" "$(go env GOCACHE)"
		git ls-files -z --cached --others --exclude-standard | xargs -0 cp --parents -t "$work/checkout"
		ln -s "$(go env GOCACHE)" "$work/build-cache"
		(cd "$work/checkout" && umask 077 && GOCACHE="$work/build-cache" SHEEN_CUDA="$cuda" go run ./install --prefix "$prefix")
		rm -r "$work/checkout" "$work/build-cache"
		chmod 755 "$work"
	fi
	PATH="$prefix/bin:$peers/bin:$PATH" SHEEN_DATA="$work/data" SHEEN_CACHE="$work/cache" \
		JUPYTER_PATH="$prefix/share/jupyter" JUPYTER_DATA_DIR="$work/jupyter/data" \
		JUPYTER_CONFIG_DIR="$work/jupyter/config" IPYTHONDIR="$work/ipython" "$@"
}

on_arm64() {
	debian_packages qemu-aarch64 qemu-user
	GOARCH=arm64 go test -exec qemu-aarch64 -timeout 15m "$@"
}

step_neon() {
	on_arm64 ./stdlib/nn/internal/vm/... ./stdlib/internal/{simd,team}/...
}

# These take minutes under emulation.
step_neon_networks() {
	on_arm64 ./stdlib/nn/internal/{cpu,graph} ./stdlib/internal/conv/...
	on_arm64 -run PyTorch ./stdlib/models
}

# on_double runs a command on the test double of NVIDIA's driver and libraries, which is no GPU.
on_double() {
	env LD_LIBRARY_PATH="$work/double" SHEEN_CUDA="$work/double" DOUBLE_WORK="$work/double" "$@"
}

# The models are left to learn on real cards, as the double would take minutes.
step_gpu() {
	local kept=DOUBLE_SOURCES=$work/modules suites status=0
	mkdir "$work/modules"
	stdlib/nn/internal/gpu/testdata/double/build "$cuda" "$work/double"
	SHEEN_CUDA=$cuda go run ./stdlib/internal/gpucheck/build "$work/gpucheck"
	on_double DOUBLE_CFLAGS=-O0 "$work/gpucheck" gradients models &
	suites=$!
	on_double "$kept" "$work/gpucheck" smoke device -- -programs 50 &&
		on_double "$kept" DOUBLE_MODE=vast "$work/gpucheck" bench/ours >/dev/null &&
		SHEEN_CUDA=$cuda go test -tags toolkit -count 1 ./stdlib/nn/internal/nvidia -sources "$work/modules" || status=$?
	wait $suites
	((status == 0)) || fail "the GPU's code"
	installed on_double python .ci/test_gpu.py
}

step_doctor() {
	installed sheen doctor | tee "$work/doctor.log"
	[[ $(uname -sm) != "Linux x86_64" ]] || grep -q '^ok  *linking  *thin$' "$work/doctor.log" || fail "thin linking is off"
}

step_cells() {
	installed python "$shared/tools/kernelcheck.py" cells sheen "$shared/cells" --jobs 2
}

step_protocol() {
	installed python .ci/test_protocol.py
}

step_notebooks() {
	installed python .ci/test_notebooks.py
}

step_course() {
	installed python .ci/test_course.py
}

# Without JUPYTER_PATH, `sheen lab` has to make its kernel visible by itself.
step_browser() {
	installed env -u JUPYTER_PATH SHEEN_SCREENSHOTS="${SHEEN_SCREENSHOTS:-$cache/screenshots}" \
		go test -tags browser -count 1 -v -p 1 -run Browser ./kernel/lab ./stdlib/psy
}

step_install() {
	installed python .ci/test_install.py
}

# The tests mostly wait for Slurm, so they all run at once.
step_slurm() {
	debian_packages slurmctld slurmctld slurmd slurm-client munge
	installed .ci/with_slurm go test -tags slurm -count 1 -v -parallel 16 -run Cluster ./stdlib/study ./stdlib/search
}

step_sources() {
	.ci/test_sources
}

step_hub() {
	SHEEN_DATA="$work/data" .ci/with_hub go test -tags browser,hub -count 1 -v -run Hub ./stdlib/psy
}

step_bench() {
	installed true
	installed python "$shared/tools/kernelcheck.py" bench sheen python3 --json >"$work/bench.json" ||
		fail "$(cat "$work/bench.json")"
	installed python .ci/check_bench.py "$work/bench.json"
}

step_distribution() {
	local link
	for link in thin plugin; do
		SHEEN_LINK=$link go test -tags distribution -count 1 -timeout 20m -run GoDistribution ./kernel/engine
	done
}

# The benchmark fails by itself if it misses a target.
step_declarations() {
	go test -run '^$' -bench Declarations -benchtime 1x ./kernel/engine
}

step_soak() {
	go test -run '^$' -bench Soak -benchtime 1x ./kernel/engine
}

step_loops() {
	go test -run '^$' -bench Loops -benchtime 5x ./kernel/engine | tee "$work/loops.log"
	awk '/cell\/program/ && $3 > 1.3 { exit 1 }' "$work/loops.log" || fail "a loop is not within 1.3x of go build"
}

step_laptop() {
	installed env SHEEN_CI_SCALE=laptop python .ci/test_notebooks.py Notebooks.test_most_cells_are_interpreted
}

# SHEEN_CI_SUITES chooses among the benchmark's suites.
step_peers() {
	debian_packages blender blender python3-numpy
	conda_environment "$science" .ci/peers.yml
	PATH="$science/bin:$PATH" SHEEN_DATA="$shared/data" \
		go run ./stdlib/internal/bench ${SHEEN_CI_SUITES:-render measure analysis search train/small,float32,eager} | tee "$work/peers.log"
	if grep SHORT "$work/peers.log"; then
		fail "a case is short of its target"
	fi
}

step_interfaces() {
	conda_environment "$science" .ci/peers.yml
	installed python .ci/time_interfaces.py "$science/bin/python"
}

every_change=(lint macos python javascript test neon gpu doctor cells protocol notebooks course slurm browser install)
