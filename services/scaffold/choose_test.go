package scaffold

import (
	"net/netip"
	"strings"
	"testing"
)

func TestChoicesFitTheMachine(t *testing.T) {
	crowded := surroundings{
		names:     []string{"shop", "shop-2"},
		subnets:   []netip.Prefix{netip.MustParsePrefix("10.125.125.0/24"), netip.MustParsePrefix("10.125.126.0/23")},
		portTaken: func(port int) bool { return port < 3002 },
	}
	for domain, want := range map[string]Choices{
		"":             {Domain: "128.lok8s.dev"},
		"50.lok8s.dev": {Domain: "50.lok8s.dev"},
		"shop.test":    {Domain: "shop.test", Subnet: netip.MustParsePrefix("10.125.128.0/24")},
	} {
		want.Name, want.Port, want.Version = "shop-3", 3002, "v1.34.3"
		if got, err := choose(crowded, "Shop", domain); err != nil || got != want {
			t.Errorf("domain %q: got %+v, %v; want %+v", domain, got, err, want)
		}
	}

	crowded.wantsLatest = true
	if got, _ := choose(crowded, "shop", ""); !strings.HasPrefix(got.Version, "v1.") || !strings.Contains(got.Version, "@sha256:") {
		t.Errorf("an engine that can run kind's own image got %q", got.Version)
	}
	crowded.subnets = []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")}
	if _, err := choose(crowded, "shop", ""); err == nil {
		t.Error("a slot was chosen although all are taken")
	}
}

func TestNamesSuitKindAndDocker(t *testing.T) {
	for directory, want := range map[string]string{
		"My_Shop (copy)": "my-shop-copy", "商店": "local", "host": "host-2",
		strings.Repeat("abc-", 20): strings.Repeat("abc-", 9) + "abc",
	} {
		if got := (surroundings{}).freeName(directory); got != want {
			t.Errorf("%q: got %q, want %q", directory, got, want)
		}
	}
}
