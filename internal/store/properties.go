package store

import (
	"bytes"
	"context"
)

// Properties holds single named values.
type Properties struct{ db *database }

// Property names a value that is kept with the engagement.
type Property string

// The properties that other packages use. Released engagements hold these keys, so a key stays when its Go name changes.
const (
	Salt          Property = "salt"                // keys the host aliases and the handles
	Mode          Property = "mode"                // the privacy mode last chosen in the TUI
	Backend       Property = "backend"             // last chosen in the TUI: its name, a line feed, and any model
	Rate          Property = "rate"                // of batches, as last chosen in the TUI; empty leaves it to the settings
	BurpScope     Property = "scope.burp"          // as last read from Burp
	FileScope     Property = "scope.file"          // from an imported Burp settings file
	AddedIncludes Property = "scope.include"       // the scope rules that tools added, a line each
	AddedExcludes Property = "scope.exclude"       // likewise
	TypedIncludes Property = "scope.typed.include" // the scope rules that the tester added with /scope, a line each
	TypedExcludes Property = "scope.typed.exclude" // likewise
	Collaborator  Property = "collaborator"        // the key to each Collaborator payload, a line each
	NewestPayload Property = "collaborator.newest" // the host of the newest one, a space, and its key
	LastDeletion  Property = "forgetting"          // changes whenever exchanges are forgotten or a chat is deleted
)

// The properties that only the store uses. SQL also names "revision", "queued" and "compacted", which are numbers.
const (
	rulesVersion       Property = "rules"               // of the redactor's rules that found the sightings
	burpProject        Property = "burp.project"        // the mirror's Origin: its loading, a space, and its project
	journalEnd         Property = "burp.journal."       // before a journal's name: the number of its last stored entry
	forgottenAt        Property = "forgotten.at"        // when exchanges were last forgotten, in milliseconds since 1970
	filedIssues        Property = "issues.filed"        // the issues that belay filed in Burp, a line each
	handshakeForgotten Property = "handshake.forgotten" // set by a trigger when a WebSocket handshake from Burp is deleted
	lastVisit          Property = "visit"               // a Visit: its end in seconds since 1970, and its two ids
	rewriteDue         Property = "scrub.file"          // the wiper must write the whole file anew
	emptyLogDue        Property = "scrub.log"           // the wiper must empty the write-ahead log
	oldDrafts          Property = "scrub.drafts"        // free pages hold old drafts; deleting a chat turns this into rewriteDue
)

// Get returns a property's value, or nil if it was never set.
func (p Properties) Get(ctx context.Context, name Property) ([]byte, error) {
	return property(ctx, p.db.cached, name)
}

// property is Properties.Get for any querier, such as a transaction.
func property(ctx context.Context, from querier, name Property) ([]byte, error) {
	return queryValue[[]byte](ctx, from, `SELECT value FROM properties WHERE name = ?`, string(name))
}

// Set stores a property. It writes nothing if the value is the same.
func (p Properties) Set(ctx context.Context, name Property, value []byte) error {
	if was, err := p.Get(ctx, name); err != nil || bytes.Equal(was, value) {
		return err
	}
	return p.db.write(ctx, func(tx *transaction) error {
		return tx.exec(`INSERT OR REPLACE INTO properties VALUES (?, ?)`, string(name), value)
	})
}

// AddLine adds a line to a property, unless the line is there. Other processes' lines are never lost.
func (p Properties) AddLine(ctx context.Context, name Property, line string) error {
	return p.db.write(ctx, func(tx *transaction) error {
		return tx.exec(`INSERT INTO properties VALUES (?, ?) ON CONFLICT DO UPDATE SET value = CAST(value || excluded.value AS BLOB)
			WHERE NOT instr(char(10) || value, char(10) || excluded.value)`, string(name), []byte(line+"\n"))
	})
}

// setRandom gives each property a value that it has never had.
func setRandom(tx *transaction, names ...Property) error {
	for _, name := range names {
		if err := tx.exec(`INSERT OR REPLACE INTO properties VALUES (?, randomblob(8))`, string(name)); err != nil {
			return err
		}
	}
	return nil
}
