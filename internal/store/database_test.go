package store

import "testing"

// SQLite ends a transaction by itself on some faults, such as a full disk. A statement run after that would be kept.
func TestNothingRunsAfterAStatementFails(t *testing.T) {
	s := open(t, t.TempDir())
	id := must(s.Exchanges.Add(t.Context(), exchange("/kept", 0)))
	const fault = `CREATE TRIGGER fault BEFORE DELETE ON exchanges BEGIN SELECT RAISE(ROLLBACK, 'no room'); END`
	must(s.db.pool.ExecContext(t.Context(), fault))
	if err := s.Sent.Drop(t.Context(), id); err == nil {
		t.Fatal("the fault is not reported")
	}
	if _, err := s.Exchanges.Get(t.Context(), id); err != nil {
		t.Errorf("half of the change was kept: %v", err)
	}
}
