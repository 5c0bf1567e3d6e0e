# libFuzzer needs clang, and everything built again with its instrumentation.
SANITIZED_FLAGS := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined,fuzzer-no-link \
	-fno-sanitize-recover=all
SANITIZED = $(AGAIN) B=$(B)/sanitized CC=clang CFLAGS='$(SANITIZED_FLAGS)'
FUZZ_OBJECTS := $(patsubst %.c,$(B)/%.o,$(wildcard tests/fuzz/*.c) \
	$(addprefix tests/unit/,builder.c dat_maker.c made_kernel.c sample.c))

.PHONY: fuzz fuzzer sanitized-unit

sanitized-unit: fuzzer
	@$(MAKE) $(SANITIZED) unit

fuzzer:
	@tests/setup build fuzz
	@$(MAKE) $(SANITIZED) $(B)/sanitized/fuzz

fuzz: fuzzer $(PROGRAM)
	@B='$(B)' tests/fuzz/run

$(B)/fuzz: $(FUZZ_OBJECTS) $(B)/libkft.a
	$(call say,LINK)
	$(Q)$(CC) $(KFT_CFLAGS) $(LDFLAGS) -fsanitize=fuzzer -o $@ $^ $(KFT_LIBS)

-include $(FUZZ_OBJECTS:.o=.d)
