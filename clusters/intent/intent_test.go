package intent

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/project"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func storeAt(root string, env proc.Env) Store {
	return For(project.Domain{Project: project.At(root, env), Name: "lok8s.dev"}, env)
}

func wantUp(record *Record) { record.Want = Up }

func TestRecordsLife(t *testing.T) {
	env := proc.Env{"HOME": t.TempDir()}
	store := storeAt("/shop", env)
	expect := func(s Store, want Want) {
		t.Helper()
		if record, err := s.Read(); err != nil || record.Want != want || record.Root != s.domain.Root {
			t.Fatalf("got %+v, %v; want %s", record, err, want)
		}
	}
	expect(store, Down)
	if entries, _ := os.ReadDir(env["HOME"]); len(entries) > 0 {
		t.Fatal("reading created files")
	}
	check(t, store.Update(t.Context(), wantUp))
	expect(store, Up)
	expect(storeAt("/another/shop", env), Down)
	if info, err := os.Stat(store.Dir); err != nil || info.Mode().Perm() != 0o700 {
		t.Fatalf("got %v, %v", info, err)
	}
	check(t, store.Remove())
	expect(store, Down)
}

func TestNoUpdateIsLost(t *testing.T) {
	const writers = 8
	store := storeAt("/shop", proc.Env{"HOME": t.TempDir()})
	errs := make([]error, writers)
	var group sync.WaitGroup
	for i := range writers {
		group.Go(func() {
			errs[i] = store.Update(t.Context(), func(r *Record) { r.Variables = append(r.Variables, fmt.Sprint(i)) })
		})
	}
	group.Wait()
	record, err := store.Read()
	check(t, errors.Join(append(errs, err)...))
	if len(record.Variables) != writers {
		t.Fatalf("got %v", record.Variables)
	}
}

func TestUnreadableRecordIsKeptAndHidesNoOther(t *testing.T) {
	for text, want := range map[string]string{
		`{"version": 2, "want": {"new": "shape"}}`: "newer lo",
		`{"version": 1, "wa`:                       "damaged",
		`{}`:                                       "damaged",
	} {
		env := proc.Env{"HOME": t.TempDir()}
		good, bad := storeAt("/good", env), storeAt("/bad", env)
		check(t, errors.Join(good.Update(t.Context(), wantUp), bad.Update(t.Context(), wantUp)))
		path := filepath.Join(bad.Dir, fileName)
		check(t, os.WriteFile(path, []byte(text), 0o600))

		err := bad.Update(t.Context(), wantUp)
		if kept, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), want) || string(kept) != text {
			t.Errorf("%s: got %v, and left %s", text, err, kept)
		}
		if records, err := All(env); len(records) != 1 || err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: All gave %+v, %v", text, records, err)
		}
	}
}

func TestAllIgnoresStrays(t *testing.T) {
	env := proc.Env{"HOME": t.TempDir()}
	_, err := All(env)
	check(t, err)
	dir := storeAt("/shop", env).Dir
	check(t, os.MkdirAll(dir, 0o700))
	check(t, os.WriteFile(filepath.Join(dir, "..", ".DS_Store"), nil, 0o600))
	if records, err := All(env); len(records) > 0 || err != nil {
		t.Fatalf("got %v, %v", records, err)
	}
}

func TestOperationsTakeTurns(t *testing.T) {
	store := storeAt("/shop", proc.Env{"HOME": t.TempDir()})
	unlock, err := store.LockOperation(t.Context(), func() { t.Error("it waited for nobody") })
	check(t, err)
	check(t, store.Update(t.Context(), wantUp)) // the record has its own lock
	check(t, store.Remove())                    // which must not free this one

	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	if _, err := store.LockOperation(ctx, giveUp); !errors.Is(err, context.Canceled) {
		t.Fatalf("a second operation got %v", err)
	}
	unlock, err = store.LockOperation(t.Context(), unlock)
	check(t, err)
	unlock()
}

func TestSecretsAreNotRemembered(t *testing.T) {
	got := Remembered(proc.Env{"DOCKER_HOST": "unix:///d", "NPM_TOKEN": "secret", "HTTPS_PROXY": "http://me:secret@proxy"})
	if !maps.Equal(got, proc.Env{"DOCKER_HOST": "unix:///d"}) {
		t.Fatalf("got %v", got)
	}
}
