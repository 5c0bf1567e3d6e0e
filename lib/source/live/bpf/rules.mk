# The BPF programs go into kft, and so do the numbers of this architecture's system calls.
BPF_OBJECTS := $(B)/syscalls.bpf $(B)/syscalls_basic.bpf $(B)/tally.bpf
BPF_FLAGS = -target bpf -std=gnu11 -Ilib \
	-idirafter $(PKG_CONFIG_SYSROOT_DIR)/usr/include/$(shell $(CC) -print-multiarch) \
	$(shell $(PKG_CONFIG) --cflags libbpf)

$(BPF_OBJECTS): $(B)/%.bpf: lib/source/live/bpf/%.c lib/source/live/bpf/rules.mk | libraries
	$(call say,BPF)
	@mkdir -p $(@D)
	$(Q)$(CLANG) $(BPF_FLAGS) -O2 -g -fdebug-prefix-map=$(CURDIR)=. -mcpu=v3 -Wall -Wextra \
		$(if $(WERROR),-Werror) -MMD -MP -MF $@.d -c -o $@ $<

$(BPF_OBJECTS:=.h): %.h: %
	$(call say,GEN)
	$(Q)od -An -v -tx1 $< | sed 's/ /\\x/g; s/.*/"&"/' >$@

$(B)/syscall_numbers.h: lib/source/live/bpf/rules.mk
	$(call say,GEN)
	@mkdir -p $(@D)
	$(Q)echo '#include <asm/unistd.h>' >$@.c
	$(Q)$(CC) $(CPPFLAGS) -dM -E $@.c | sed -n 's/^#define __NR_\([a-z_0-9]*\) .*/CALL("\1", __NR_\1)/p' | \
		grep -ve '"syscalls"' -e '"arch_specific' | sort | cat $@.c - | $(CC) $(CPPFLAGS) -E -P - >$@

$(B)/lib/source/live/syscall_source.o: $(B)/syscalls.bpf.h $(B)/syscalls_basic.bpf.h
$(B)/lib/source/live/tally_program.o: $(B)/tally.bpf.h
$(B)/lib/arch/header_syscalls.o: $(B)/syscall_numbers.h

# A BPF program has addresses of the kernel and of programs as numbers.
$(BPF_OBJECTS:=.tidy): $(B)/%.bpf.tidy: $(B)/%.bpf .clang-tidy
	$(call say,TIDY)
	$(Q)clang-tidy --quiet --checks=-performance-no-int-to-ptr,-misc-definitions-in-headers \
		lib/source/live/bpf/$*.c -- $(BPF_FLAGS) -fno-caret-diagnostics
	@touch $@

-include $(BPF_OBJECTS:=.d)
