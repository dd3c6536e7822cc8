package supervisor

import (
	"testing"
	"time"

	"lok8s.dev/lo/agent/api"
)

func TestHistoryKeepsTheNewestAndFinishesWhatRan(t *testing.T) {
	var h history
	at := func(second int) time.Time { return time.Unix(int64(second), 0) }
	for second := range updatesKept + 10 {
		h = h.with("api", api.Update{Started: at(second)})
	}
	earlier := h
	h = h.with("api", api.Update{Started: at(updatesKept + 9), Error: "no"}).with("api", api.Update{Started: at(3)})
	updates := h["api"]
	if len(updates) != updatesKept || updates[0].Error != "no" || !updates[updatesKept-1].Started.Equal(at(10)) {
		t.Errorf("got %d updates, from %+v to %+v", len(updates), updates[0], updates[len(updates)-1])
	}
	if earlier["api"][0].Error != "" {
		t.Error("a history on the board was changed in place")
	}
}
