/* The fields that Linux 6.1, 6.12 or 7.3 prints in hex with no "0x", which a value cannot show. */
#include "source/text/fields.h"

/* Events by the start of their names. */
static const struct {
	const char *events, *fields;
} hex_fields[] = {
	{"cxl_", "handle related_handle dpa hpa hpa_alias0 nibble_mask device head_id ld_id"},
	{"dma_", "dma_addr phys_addr"},
	{"fscache_", "c C V sz f os"},
	{"get_mapping_status", "csum"},
	{"i2c_", "a f"},
	{"io_uring_req_failed", "addr3"},
	{"landlock_", "domain parent peer_domain target_domain tracee_domain"},
	{"mm_filemap_", "ino"},
	{"mm_khugepaged_collapse_file", "addr"},
	{"mptcp_", "csum"},
	{"netfs_", "CR R am c cln col cto f fq frn i ito ix l n ni prg s sl sz"},
	{"page_cache_", "ino"},
	{"regmap_", "reg val"},
	{"remove_migration_", "addr pte pmd"},
	{"rpc_clnt_", "client"},
	{"sched_skip_vma_numa", "numa_scan_offset vm_start vm_end"},
	{"set_migration_", "addr pte pmd"},
	{"signal_deliver", "sa_handler sa_flags"},
	{"smbus_", "a c f"},
	{"swiotlb_bounced", "dma_mask dev_addr"},
	{"task_newtask", "clone_flags"},
	{"tcp_", "sock_cookie"},
	{"tmigr_", "groupmask childmask active migrator child_active group_active"},
};

bool field_is_hex(struct span event, struct span field)
{
	AUTO(mem) char *name = str_ndup(field.at, span_len(field));

	for (size_t i = 0; i < ARRAY_SIZE(hex_fields); i++)
		if (span_starts(event, hex_fields[i].events))
			return has_word(hex_fields[i].fields, name);
	return false;
}
