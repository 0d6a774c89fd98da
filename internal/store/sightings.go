package store

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"errors"
	"slices"

	"belay/privacy"
)

// A Sighting is a stored one. Its id rises with each that is added.
type Sighting struct {
	ID int64
	privacy.Sighting
}

// errForgotMeanwhile says that sightings were deleted while others were being picked, which must be picked again.
var errForgotMeanwhile = errors.New("something was forgotten meanwhile")

// Add stores those that are new, unless their exchange has been forgotten.
func (s Sightings) Add(ctx context.Context, seen []privacy.Sighting) error {
	if len(seen) == 0 {
		return nil
	}
	s.learning.Lock()
	defer s.learning.Unlock()
	for {
		if err := s.addSightings(ctx, seen); !errors.Is(err, errForgotMeanwhile) {
			return err
		}
	}
}

func (s *Store) addSightings(ctx context.Context, seen []privacy.Sighting) error {
	if err := s.noticeForgetting(ctx); err != nil {
		return err
	}
	fresh := s.unseen(seen)
	if len(fresh) == 0 {
		return nil
	}
	return s.writeSightings(ctx, func(w *writer) error {
		var exchanges []int64
		for _, one := range fresh {
			exchanges = append(exchanges, one.Exchange)
		}
		forgotten, err := forgottenAmong(w.ctx, w.tx, slices.Compact(exchanges))
		if err != nil {
			return err
		}
		return w.insertSightings(slices.DeleteFunc(fresh, func(one privacy.Sighting) bool {
			if !slices.Contains(forgotten, one.Exchange) {
				return false
			}
			delete(s.learned, sightingDigest(one))
			return true
		}))
	})
}

// noticeForgetting stops taking sightings for stored once any process has deleted some. The caller holds s.learning.
func (s *Store) noticeForgetting(ctx context.Context) error {
	now, err := s.Properties.Get(ctx, Forgetting)
	if !bytes.Equal(now, s.forgetting) {
		s.learned, s.forgetting = nil, now
	}
	return err
}

// unseen drops the sightings that this process has stored lately, and takes the rest for stored.
func (s *Store) unseen(seen []privacy.Sighting) (fresh []privacy.Sighting) {
	const most = 100_000
	if len(s.learned) > most || s.learned == nil {
		s.learned = map[digest]bool{}
	}
	for _, one := range seen {
		if d := sightingDigest(one); !s.learned[d] {
			s.learned[d], fresh = true, append(fresh, one)
		}
	}
	return fresh
}

// sightingDigest covers all but the exchange, so a cookie that every request carries is stored once.
func sightingDigest(s privacy.Sighting) digest {
	text := append(make([]byte, 0, 256), byte(s.Kind), s.Flags, byte(s.Target.Port>>8), byte(s.Target.Port), bit(s.Target.TLS), bit(s.Guessed))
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

// writeSightings runs a write of what unseen has picked, unless sightings were deleted since noticeForgetting.
func (s *Store) writeSightings(ctx context.Context, write func(*writer) error) error {
	err := s.writeQuietly(ctx, func(w *writer) error {
		now, err := property(w.ctx, w.tx, Forgetting)
		if err != nil {
			return err
		}
		if !bytes.Equal(now, s.forgetting) {
			return errForgotMeanwhile
		}
		return write(w)
	})
	if err != nil {
		s.learned = nil
	}
	return err
}

// insertSightings reads the salt in the same transaction, so that no rotation comes between.
func (w *writer) insertSightings(seen []privacy.Sighting) error {
	salt, err := property(w.ctx, w.tx, Salt)
	if err != nil {
		return err
	}
	keys := privacy.NewKeys(salt)
	for _, one := range seen {
		d := sightingDigest(one)
		if err := w.exec(`INSERT OR IGNORE INTO sightings VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
			d[:], keys.Handle(one), one.Kind, one.Flags, []byte(one.Spelling), []byte(one.Name), one.Place.Part, one.Place.Encoding,
			[]byte(one.Place.Lead), one.Exchange, one.Target.Host, one.Target.Port, one.Target.TLS, one.Guessed); err != nil {
			return err
		}
	}
	return nil
}

const (
	sightingColumns      = `id, kind, flags, spelling, name, part, encoding, lead, exchange, host, port, tls, guessed`
	selectSighting       = `SELECT ` + sightingColumns + ` FROM sightings`
	selectSightingsAfter = selectSighting + ` WHERE id > ? ORDER BY id LIMIT 4096`
)

// fields returns where sightingColumns are read into.
func (s *Sighting) fields() []any {
	return []any{&s.ID, &s.Kind, &s.Flags, &s.Spelling, &s.Name, &s.Place.Part, &s.Place.Encoding, &s.Place.Lead,
		&s.Exchange, &s.Target.Host, &s.Target.Port, &s.Target.TLS, &s.Guessed}
}

func scanSighting(rows *sql.Rows) (s Sighting, err error) {
	err = rows.Scan(s.fields()...)
	return s, err
}

// After returns the next page of sightings after an id, oldest first.
func (s Sightings) After(ctx context.Context, id int64) ([]Sighting, error) {
	return collect(ctx, &s.often, scanSighting, selectSightingsAfter, id)
}

// Of returns those of the secret with a handle, or of the host with an alias, oldest first.
func (s Sightings) Of(ctx context.Context, handle string) ([]privacy.Sighting, error) {
	return collect(ctx, s.db, func(rows *sql.Rows) (privacy.Sighting, error) {
		one, err := scanSighting(rows)
		return one.Sighting, err
	}, selectSighting+` WHERE handle = ? ORDER BY exchange = 0, exchange, id`, handle)
}

// Rotate gives the engagement a new salt, and so every secret a new handle and every host a new alias.
func (s Sightings) Rotate(ctx context.Context) error {
	salt := []byte(rand.Text())
	keys := privacy.NewKeys(salt)
	return s.write(ctx, func(w *writer) error {
		for after := int64(0); ; {
			page, err := collect(w.ctx, w.tx, scanSighting, selectSightingsAfter, after)
			if err != nil {
				return err
			}
			if len(page) == 0 {
				return w.exec(`UPDATE properties SET value = ? WHERE name = ?`, salt, string(Salt))
			}
			for _, one := range page {
				if err := w.exec(`UPDATE sightings SET handle = ? WHERE id = ?`, keys.Handle(one.Sighting), one.ID); err != nil {
					return err
				}
				after = one.ID
			}
		}
	})
}
