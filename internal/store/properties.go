package store

import (
	"bytes"
	"context"
	"database/sql"
)

// Property names a value that is kept with the engagement.
type Property string

// The properties.
const (
	Salt      Property = "salt"       // keys the host aliases and the handles
	learnedBy Property = "rules"      // the version of the rules that the sightings were found by
	Mode      Property = "mode"       // the privacy mode last chosen in the TUI
	Backend   Property = "backend"    // last chosen in the TUI: its name, a line feed, and any model
	BurpScope Property = "scope.burp" // as last read from Burp
	FileScope Property = "scope.file" // from an imported Burp settings file

	Forgetting Property = "forgetting" // changes whenever exchanges are forgotten or a chat is deleted

	Collaborator Property = "collaborator" // burp-ai-agent's key to each payload, a line each

	filedIssues Property = "issues.filed" // a mark for each that belay filed in Burp, a line each

	AddedIncludes Property = "scope.include" // by a tool, a line each
	AddedExcludes Property = "scope.exclude"
)

// Get returns a property's value, or nil if it was never set.
func (s Properties) Get(ctx context.Context, name Property) ([]byte, error) {
	return property(ctx, &s.often, name)
}

func property(ctx context.Context, from querier, name Property) ([]byte, error) {
	values, err := collect(ctx, from, func(rows *sql.Rows) (value []byte, err error) {
		err = rows.Scan(&value)
		return value, err
	}, `SELECT value FROM properties WHERE name = ?`, string(name))
	if len(values) == 0 {
		return nil, err
	}
	return values[0], err
}

// Set stores a property. It writes nothing if the value is the same.
func (s Properties) Set(ctx context.Context, name Property, value []byte) error {
	if was, err := s.Properties.Get(ctx, name); err != nil || bytes.Equal(was, value) {
		return err
	}
	return s.write(ctx, func(w *writer) error {
		return w.exec(`INSERT OR REPLACE INTO properties VALUES (?, ?)`, string(name), value)
	})
}

// AddLine adds a line to a property, unless it is there. Other processes' lines are never lost.
func (s Properties) AddLine(ctx context.Context, name Property, line string) error {
	return s.write(ctx, func(w *writer) error {
		return w.exec(`INSERT INTO properties VALUES (?, ?) ON CONFLICT DO UPDATE SET value = CAST(value || excluded.value AS BLOB)
			WHERE NOT instr(char(10) || value, char(10) || excluded.value)`, string(name), []byte(line+"\n"))
	})
}

// Revision returns a number that changes whenever any process changes the engagement.
func (s *Store) Revision(ctx context.Context) (revision int64, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT value FROM properties WHERE name = 'revision'`).Scan(&revision)
	return revision, explain(err)
}
