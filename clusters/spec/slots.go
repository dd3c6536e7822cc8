package spec

import (
	"net/netip"
	"strconv"
	"strings"

	"lok8s.dev/lo/internal/project"
)

// A slot is the third octet of a cluster's subnet in 10.125.0.0/16.
const (
	firstSlot   = 2
	lastSlot    = 199
	defaultSlot = 125
)

// slotOf reads the slot from lok8s.dev or <n>.lok8s.dev. Other domains have none: 0.
func slotOf(domain string) int {
	if domain == project.DefaultDomain {
		return defaultSlot
	}
	label, ok := strings.CutSuffix(domain, "."+project.DefaultDomain)
	slot, _ := strconv.Atoi(label)
	if !ok || strconv.Itoa(slot) != label || slot < firstSlot || slot > lastSlot {
		return 0
	}
	return slot
}

// SlotSubnet is the default subnet of a domain. It is not valid for one without a slot.
func SlotSubnet(domain string) netip.Prefix {
	slot := slotOf(domain)
	if slot == 0 {
		return netip.Prefix{}
	}
	return netip.PrefixFrom(netip.AddrFrom4([4]byte{10, 125, byte(slot), 0}), 24)
}

// SlotDomains lists a domain for each slot: lok8s.dev, and then onwards from its slot.
func SlotDomains() []string {
	const slots = lastSlot - firstSlot + 1
	domains := []string{project.DefaultDomain}
	for step := 1; step < slots; step++ {
		slot := firstSlot + (defaultSlot-firstSlot+step)%slots
		domains = append(domains, strconv.Itoa(slot)+"."+project.DefaultDomain)
	}
	return domains
}
