package store

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"errors"
	"slices"
	"sync"

	"belay/privacy"
)

// Sightings holds each place where a secret or a host was seen. The redactor learns from them what to hide,
// and the vault where a secret may be sent.
type Sightings struct {
	db    *database
	cache *sightingCache
}

// A Sighting is a privacy.Sighting with its id in the store. The id rises with each that is added.
type Sighting struct {
	ID int64
	privacy.Sighting
}

const (
	sightingColumns      = `id, kind, flags, spelling, name, part, encoding, lead, exchange, host, port, tls, guessed`
	selectSighting       = `SELECT ` + sightingColumns + ` FROM sightings`
	selectSightingsAfter = selectSighting + ` WHERE id > ? ORDER BY id LIMIT 4096`
)

// fields returns where sightingColumns are read into.
func (s *Sighting) fields() []any {
	return []any{
		&s.ID, &s.Kind, &s.Flags, &s.Spelling, &s.Name, &s.Place.Part, &s.Place.Encoding, &s.Place.Lead,
		&s.Exchange, &s.Target.Host, &s.Target.Port, &s.Target.TLS, &s.Guessed,
	}
}

func scanSighting(rows *sql.Rows) (s Sighting, err error) {
	err = rows.Scan(s.fields()...)
	return s, err
}

// After returns the next page of sightings after an id, oldest first.
func (s Sightings) After(ctx context.Context, id int64) ([]Sighting, error) {
	return collect(ctx, s.db.cached, scanSighting, selectSightingsAfter, id)
}

// Of returns the sightings of the secret with a handle, or of the host with an alias, oldest first.
func (s Sightings) Of(ctx context.Context, handle string) ([]privacy.Sighting, error) {
	return collect(ctx, s.db.cached, func(rows *sql.Rows) (privacy.Sighting, error) {
		one, err := scanSighting(rows)
		return one.Sighting, err
	}, selectSighting+` WHERE handle = ? AND kind != ? ORDER BY exchange = 0, exchange, id`, handle, privacy.RecordID)
}

// Rotate gives the engagement a new salt, and so every secret a new handle and every host a new alias.
func (s Sightings) Rotate(ctx context.Context) error {
	salt := []byte(rand.Text())
	keys := privacy.NewKeys(salt)
	return s.db.write(ctx, func(tx *transaction) error {
		for after := int64(0); ; {
			page, err := collect(tx.ctx, tx, scanSighting, selectSightingsAfter, after)
			if err != nil {
				return err
			}
			if len(page) == 0 {
				return tx.exec(`UPDATE properties SET value = ? WHERE name = ?`, salt, string(Salt))
			}
			for _, one := range page {
				if err := tx.exec(`UPDATE sightings SET handle = ? WHERE id = ?`, keys.Handle(one.Sighting), one.ID); err != nil {
					return err
				}
				after = one.ID
			}
		}
	})
}

// Add stores the sightings that are new, unless their exchange has been forgotten.
func (s Sightings) Add(ctx context.Context, seen []privacy.Sighting) error {
	if len(seen) == 0 {
		return nil
	}
	s.cache.mu.Lock()
	defer s.cache.mu.Unlock()
	return s.addLocked(ctx, seen)
}

func (s Sightings) addLocked(ctx context.Context, seen []privacy.Sighting) error {
	for {
		if err := s.tryAdd(ctx, seen); !errors.Is(err, errCacheStale) {
			return err
		}
	}
}

func (s Sightings) tryAdd(ctx context.Context, seen []privacy.Sighting) error {
	if err := s.cache.refresh(ctx, s.db.cached); err != nil {
		return err
	}
	fresh := s.cache.addNew(seen)
	if len(fresh) == 0 {
		return nil
	}
	return s.writeUnlessStale(ctx, func(tx *transaction) error {
		var exchanges []int64
		for _, one := range fresh {
			exchanges = append(exchanges, one.Exchange)
		}
		forgotten, err := forgottenAmong(tx.ctx, tx, slices.Compact(exchanges))
		if err != nil {
			return err
		}
		return insertSightings(tx, slices.DeleteFunc(fresh, func(one privacy.Sighting) bool {
			if !slices.Contains(forgotten, one.Exchange) {
				return false
			}
			delete(s.cache.stored, sightingDigest(one))
			return true
		}))
	})
}

// writeUnlessStale runs a write of sightings that the cache has picked as new.
// It returns errCacheStale if any process has deleted sightings since the cache was refreshed.
func (s Sightings) writeUnlessStale(ctx context.Context, write func(*transaction) error) error {
	err := s.db.writeQuietly(ctx, func(tx *transaction) error {
		now, err := property(tx.ctx, tx, LastDeletion)
		if err != nil {
			return err
		}
		if !bytes.Equal(now, s.cache.lastDeletion) {
			return errCacheStale
		}
		return write(tx)
	})
	if err != nil {
		s.cache.reset()
	}
	return err
}

// writeResettingCache is database.write for a change to stored sightings, after which the cache would be wrong.
func (s Sightings) writeResettingCache(ctx context.Context, write func(*transaction) error) error {
	s.cache.mu.Lock()
	defer s.cache.mu.Unlock()
	s.cache.reset()
	return s.db.write(ctx, write)
}

// insertSightings reads the salt in the same transaction, so that no rotation comes between.
func insertSightings(tx *transaction, seen []privacy.Sighting) error {
	salt, err := property(tx.ctx, tx, Salt)
	if err != nil {
		return err
	}
	keys := privacy.NewKeys(salt)
	for _, one := range seen {
		d := sightingDigest(one)
		err := tx.exec(`INSERT OR IGNORE INTO sightings VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
			d[:], keys.Handle(one), one.Kind, one.Flags, []byte(one.Spelling), []byte(one.Name), one.Place.Part, one.Place.Encoding,
			[]byte(one.Place.Lead), one.Exchange, one.Target.Host, one.Target.Port, one.Target.TLS, one.Guessed)
		if err != nil {
			return err
		}
	}
	return nil
}

// sightingDigest covers all but the exchange, so a cookie that every request carries is stored once.
func sightingDigest(s privacy.Sighting) digest {
	text := make([]byte, 0, 256)
	text = append(text, byte(s.Kind), s.Flags, byte(s.Target.Port>>8), byte(s.Target.Port), bit(s.Target.TLS), bit(s.Guessed))
	for _, field := range []string{s.Name, s.Place.Part, s.Place.Encoding, s.Place.Lead, s.Target.Host, s.Spelling} {
		text = append(append(text, byte(len(field))), field...)
	}
	sum := sha256.Sum256(text)
	return digest(sum[:])
}

func bit(b bool) byte {
	if b {
		return 1
	}
	return 0
}

// errCacheStale says that sightings were deleted while the cache picked the new ones, which must be picked again.
var errCacheStale = errors.New("something was forgotten meanwhile")

// A sightingCache remembers the sightings that this process has stored lately, which most exchanges repeat.
type sightingCache struct {
	mu           sync.Mutex // held from the picking of new sightings until they are written
	stored       map[digest]bool
	lastDeletion []byte // the property LastDeletion, as it was when stored was begun
}

func (c *sightingCache) reset() { c.stored = nil }

// refresh empties the cache if any process has deleted sightings.
func (c *sightingCache) refresh(ctx context.Context, from querier) error {
	now, err := property(ctx, from, LastDeletion)
	if !bytes.Equal(now, c.lastDeletion) {
		c.reset()
		c.lastDeletion = now
	}
	return err
}

// addNew returns the sightings that are not in the cache, and adds them. If they are then not stored, the caller must reset it.
func (c *sightingCache) addNew(seen []privacy.Sighting) (fresh []privacy.Sighting) {
	const most = 100_000
	if len(c.stored) > most || c.stored == nil {
		c.stored = map[digest]bool{}
	}
	for _, one := range seen {
		if d := sightingDigest(one); !c.stored[d] {
			c.stored[d] = true
			fresh = append(fresh, one)
		}
	}
	return fresh
}
