# What is not built without each of these. Only another distribution can lack one, and it has no guests.
NEEDS_Debian := %/static/kft %/bare/kft %/compare-formats
NEEDS_json-c := tests/unit/explain.c json-c
NEEDS_libkshark := %/kshark-events
NEEDS_static-libc := %/reads %/slow-reads
NEEDS_sdt.h := %/markers %/markers-bare
NEEDS_clang := %-clang-O0 %-clang-O2
NEEDS_g++ := %/throws %/wal
NOT_BUILT := $(if $(filter bpf,$(FEATURES)),,%/compare-btf) \
	$(if $(filter unit %-programs,$(MAKECMDGOALS)),$(foreach need,$(shell $(TOOLCHAIN) tests/lacks \
	$(patsubst NEEDS_%,%,$(filter NEEDS_%,$(.VARIABLES)))),$(NEEDS_$(need))))
buildable = $(filter-out $(NOT_BUILT),$(1))

UNIT_OBJECTS := $(patsubst %.c,$(B)/%.o,$(call buildable,$(wildcard tests/unit/*.c)))
WORKLOADS := $(patsubst tests/%.c,$(B)/%,$(wildcard tests/workloads/*.c))
TOOLS := $(patsubst tests/%.c,$(B)/%,$(wildcard tests/tools/*.c))
VARIABLES := $(addprefix $(B)/workloads/variables-,O0 O2 O0-fixed O2-fixed clang-O0 clang-O2)
CALLERS := $(addprefix $(B)/workloads/,callers-right callers-bare libcallers-left.so libcallers-right.so)
TEST_OBJECTS := $(UNIT_OBJECTS) $(patsubst $(B)/%,$(B)/tests/%.o,$(WORKLOADS) $(TOOLS))

C_SOURCES := $(CMD_SOURCES) $(LIB_SOURCES) $(wildcard packaging/*.c tests/*/*.c examples/*.c)
C_HEADERS := $(wildcard cmd/*.h cmd/*/*.h lib/*/*.h lib/*/*/*.h lib/*/*/bpf/*.[ch] tests/*/*.h)
SCRIPTS := .ci/run packaging/libraries tests/run tests/lacks tests/setup tests/release tests/layers tests/fuzz/run tests/readers/engines \
	$(wildcard tests/vm/* tests/*.bash tests/*/*.bash tests/*/*.bats tests/bench/run tests/bench/big-program tests/bench/*/*.bash completions/*.bash)
DEMO_KERNEL ?= 6.12
TEST_GCC ?= gcc
TEST_CLANG ?= clang
# For the make that runs once the packages are there. It keeps the caller's -j if there is one.
AGAIN = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
BOOTS_ARM64 = $(and $(findstring arm64,$(or $(subst all,arm64,$(KERNELS)),arm64)),$(if $(shell tests/lacks Debian),,yes))

.PHONY: demo test test-spark bench guest-programs test-programs unit lint lint-format lint-layers lint-scripts lint-pages lint-python

demo:
	@tests/setup build guest
	@$(MAKE) $(AGAIN) $(PROGRAM)
	tests/vm/run $(DEMO_KERNEL) kft ftrace -G vfs_read -- cat /etc/hostname

test:
	@tests/setup build guest test
	@$(MAKE) $(AGAIN) test-programs
	$(if $(BOOTS_ARM64),@tests/setup arm64 && B='$(B)' tests/vm/arm64-make $(AGAIN) guest-programs)
	@B='$(B)' tests/run

test-spark:
	@tests/setup build guest test
	@$(if $(shell tests/lacks micromamba),echo 'Spark is installed by micromamba: it is not on PATH' >&2; false)
	@$(MAKE) $(AGAIN) all $(B)/tools/odd-recording $(B)/workloads/slow-reads
	@[ -d $(B)/fleet ] || tests/vm/run $(DEMO_KERNEL) bash tests/spark/record.bash $(B)/fleet
	@B='$(B)' FLEET='$(abspath $(B)/fleet)' bats --print-output-on-failure tests/spark

bench:
	@tests/setup build guest test bench
	@$(MAKE) $(AGAIN) test-programs
	@B='$(B)' tests/bench/run

guest-programs: $(call buildable,$(PROGRAM) $(B)/unit $(WORKLOADS) $(filter-out %/kshark-events,$(TOOLS)) $(CALLERS) \
	$(VARIABLES) $(B)/libfaults.so $(addprefix $(B)/workloads/,libtriples.so throws wal markers-bare) \
	$(B)/static/kft $(B)/bare/kft)
test-programs: all guest-programs $(call buildable,$(TOOLS))

# It has no optional feature.
BARE_SOURCES := $(filter-out $(foreach name,$(OPTIONAL),$(SOURCES_WITH_$(name))),$(CMD_SOURCES) $(LIB_SOURCES))
$(B)/bare/kft: $(BARE_SOURCES:%.c=$(B)/%.o) $(B)/pages.o
	$(call say,LINK)
	@mkdir -p $(@D)
	$(Q)$(CC) $(KFT_CFLAGS) $(LDFLAGS) -o $@ $^ $(KFT_LIBS)

# rustc is large, so tests/setup does not install it.
test-programs: $(if $(shell command -v rustc),$(B)/workloads/rusty)
$(B)/workloads/rusty: tests/workloads/rusty.rs
	$(call say,LINK)
	@mkdir -p $(@D)
	$(Q)MAKEFLAGS= rustc -g -o $@ $<

unit: $(B)/unit
	@$(B)/unit $(FILTER)

# With no loader to read libraries, every read is one that the workload counted.
$(B)/workloads/reads $(B)/workloads/slow-reads: private KFT_LIBS = -static

# Stripped, so that it has only dynamic symbols.
$(B)/workloads/libtriples.so: tests/workloads/triples.c
	$(call say,LINK)
	@mkdir -p $(@D)
	$(Q)$(CC) $(KFT_CPPFLAGS) $(KFT_CFLAGS) $(LDFLAGS) -shared -fPIC -s -o $@ $<

$(B)/workloads/throws $(B)/workloads/wal: $(B)/%: tests/%.cc
	$(call say,LINK)
	@mkdir -p $(@D)
	$(Q)$(CXX) -O2 -o $@ $<

# The tests know what each compiler does with these options, so they take none from the user.
$(VARIABLES): tests/workloads/variables.c
	$(call say,LINK)
	@mkdir -p $(@D)
	$(Q)$(if $(findstring -clang,$(@F)),$(TEST_CLANG),$(TEST_GCC)) -g $(if $(findstring O0,$(@F)),-O0,-O2) \
		$(if $(findstring fixed,$(@F)),-fno-pie -no-pie,-fpie -pie) -o $@ $<

# Its markers have their arguments in memory, and at fixed addresses.
$(B)/workloads/markers-bare: tests/workloads/markers.c
	$(call say,LINK)
	@mkdir -p $(@D)
	$(Q)$(CC) -O0 -no-pie -fno-pie -o $@ $<

$(B)/libfaults.so: tests/faults/faults.c
	$(call say,LINK)
	$(Q)$(CC) $(KFT_CPPFLAGS) $(KFT_CFLAGS) $(LDFLAGS) -shared -fPIC -o $@ $<

# Each call has its frame, and no frame has a pointer.
$(CALLERS) $(B)/tests/workloads/callers.o $(B)/tests/workloads/inlined.o: private KFT_CFLAGS += \
	-O2 -g -fomit-frame-pointer -fno-optimize-sibling-calls
$(filter %-right %-right.so,$(CALLERS)): private KFT_CFLAGS += -DSIDE=on_right
$(filter %.so,$(CALLERS)): private KFT_CFLAGS += -shared -fPIC
$(B)/workloads/callers-bare: private KFT_CFLAGS += -no-pie -Wl,--build-id=none
$(CALLERS): tests/workloads/callers.c tests/workloads/workload.h
	$(call say,LINK)
	@mkdir -p $(@D)
	$(Q)$(CC) $(KFT_CPPFLAGS) $(KFT_CFLAGS) $(LDFLAGS) -o $@ $< -ldl

$(B)/examples/% $(B)/tests/library/%: KFT_CPPFLAGS += -Ilib/api
$(B)/tools/kshark-events: private KFT_LIBS = -lkshark

$(B)/unit $(B)/fuzz: private KFT_LIBS += $(addprefix -l,$(call buildable,json-c))
# glibc has had these in itself since 2.34.
$(filter-out %/reads %/slow-reads,$(WORKLOADS)): private KFT_LIBS += -ldl -lrt

$(B)/unit: $(UNIT_OBJECTS) $(B)/libkft.a
$(TOOLS): $(B)/%: $(B)/tests/%.o $(B)/libkft.a
$(WORKLOADS): $(B)/%: $(B)/tests/%.o
$(B)/unit $(TOOLS) $(WORKLOADS):
	$(call say,LINK)
	@mkdir -p $(@D)
	$(Q)$(CC) $(KFT_CFLAGS) $(LDFLAGS) -o $@ $^ $(KFT_LIBS)

lint:
	@tests/setup build lint
	@$(MAKE) $(AGAIN) --keep-going --output-sync lint-format lint-layers lint-scripts lint-pages \
		lint-python $(C_SOURCES:%.c=$(B)/%.tidy) $(BPF_OBJECTS:=.tidy)

lint-format:
	$(Q)clang-format --dry-run --Werror $(C_SOURCES) $(C_HEADERS)

lint-layers:
	$(Q)tests/layers

lint-scripts:
	$(Q)shellcheck --external-sources $(SCRIPTS)

lint-python:
	$(Q)MYPYPATH=python mypy --strict --config-file python/pyproject.toml --cache-dir $(B)/mypy \
		--no-error-summary python/kft examples/*.py
	$(Q)flake8 --max-line-length 100 python examples tests/library/tables.py tests/spark

lint-pages:
	$(Q)mandoc -Tlint -Wwarning $(wildcard Documentation/*.1) </dev/null

# A stamp, which the object's own prerequisites keep up to date.
$(B)/%.tidy: %.c $(B)/%.o .clang-tidy
	$(call say,TIDY)
	$(Q)clang-tidy --quiet $< -- $(KFT_CPPFLAGS) -std=gnu11 -fno-caret-diagnostics
	@touch $@

.SECONDARY: $(C_SOURCES:%.c=$(B)/%.o)
-include $(TEST_OBJECTS:.o=.d)
