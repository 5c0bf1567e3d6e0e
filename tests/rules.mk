UNIT_OBJECTS := $(patsubst %.c,$(B)/%.o,$(wildcard tests/unit/*.c))
WORKLOADS := $(patsubst tests/%.c,$(B)/%,$(wildcard tests/workloads/*.c))
TOOLS := $(patsubst tests/%.c,$(B)/%,$(wildcard tests/tools/*.c))
TEST_OBJECTS := $(UNIT_OBJECTS) $(patsubst $(B)/%,$(B)/tests/%.o,$(WORKLOADS) $(TOOLS))

.PHONY: unit test-programs

test-programs: $(PROGRAM) $(B)/unit $(WORKLOADS) $(TOOLS)

unit: $(B)/unit
	@$(B)/unit $(TESTS)

$(B)/unit: $(UNIT_OBJECTS) $(B)/libkft.a
$(TOOLS): $(B)/%: $(B)/tests/%.o $(B)/libkft.a
$(WORKLOADS): $(B)/%: $(B)/tests/%.o
$(B)/unit $(TOOLS) $(WORKLOADS):
	$(call say,LINK)
	@mkdir -p $(@D)
	$(Q)$(CC) $(KFT_CFLAGS) $(LDFLAGS) -o $@ $^ $(KFT_LIBS)

-include $(TEST_OBJECTS:.o=.d)
