package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"belay/config/internal/private"
	"belay/config/internal/seal"
	"belay/config/internal/tomledit"
)

// SealKeys seals each plain key, token and variable in the files, and changes no other byte.
// It says what it did or could not do, and leaves a faulty file for Load to report.
func SealKeys(paths Paths, files ...string) (notices []string) {
	for _, name := range files {
		f, data, err := read(name)
		if err != nil {
			continue
		}
		plain := slices.DeleteFunc(append(f.sources(), f.variables()...), func(s source) bool { return s.plain() == "" })
		if len(plain) == 0 {
			continue
		}
		err = rewrite(name, data, func(doc *tomledit.Document) error {
			for _, s := range plain {
				sealed, err := seal.Seal(paths.MasterKey, s.plain())
				if err != nil {
					return err
				}
				doc.Set(s.path(""), sealed)
			}
			return nil
		})
		var which []string
		for _, s := range plain {
			which = append(which, keyName(s.path("")...))
		}
		if err != nil {
			notices = append(notices, fmt.Sprintf("%s works, but stays in plain text: %v", strings.Join(which, ", "), err))
		} else {
			notices = append(notices, fmt.Sprintf("%s: now sealed: %s", name, strings.Join(which, ", ")))
		}
	}
	return notices
}

func keyOf(backend, key string) []string { return []string{"backends", backend, key} }

// SaveKey seals what ask returns as the api_key of the backend with that name, or as the
// token of "burp", "serve" or "mcp.NAME", in place of any other source. It returns the file: the last that defines
// the table or gives it a secret. It asks only once it has found the table.
func SaveKey(paths Paths, table string, ask func() (string, error), files ...string) (string, error) {
	name, s, err := fileOf(table, files)
	if err != nil {
		return "", err
	}
	key, err := ask()
	if err != nil {
		return "", err
	}
	_, data, err := read(name) // asking can take long
	if err != nil {
		return "", err
	}
	return name, rewrite(name, data, func(doc *tomledit.Document) error {
		sealed, err := seal.Seal(paths.MasterKey, key)
		doc.Set(s.path(""), sealed)
		doc.Remove(s.path("_env"))
		doc.Remove(s.path("_cmd"))
		return err
	})
}

func fileOf(table string, files []string) (string, source, error) {
	var known []string
	holders, sources := map[string]string{}, map[string]source{} // by the table's whole name
	for _, name := range files {
		f, _, err := read(name)
		if err != nil {
			return "", source{}, err
		}
		for _, s := range f.sources() {
			whole := strings.Join(s.table, ".")
			if holders[whole] == "" || s.defines || s.given() > 0 {
				holders[whole], sources[whole] = name, s
			}
			add(&known, []string{strings.TrimPrefix(whole, "backends.")})
		}
	}
	switch backend := "backends." + table; {
	case holders[backend] != "" && holders[table] != "":
		return "", source{}, fmt.Errorf("both [%s] and [%s] answer to that name; rename the backend", keyName(backend), keyName(table))
	case holders[backend] != "":
		return holders[backend], sources[backend], nil
	case holders[table] != "":
		return holders[table], sources[table], nil
	}
	return "", source{}, fmt.Errorf("no table under [backends], nor one with a url under [mcp], has that name; add one, or choose from: %s", keyName(strings.Join(known, ", ")))
}

// SaveBackend adds a table to the main file, with the kind, model, base_url and
// api_key_env that b has, and makes it the backend if the file names none. It
// changes no choice and no table that is there: other engagements' chats, or a
// key, could otherwise go to another server.
func SaveBackend(paths Paths, name string, b Backend) error {
	before, data, err := read(paths.Settings)
	if err != nil {
		return err
	}
	return rewrite(paths.Settings, data, func(doc *tomledit.Document) error {
		if before.Backend == nil || *before.Backend == "" {
			doc.Set([]string{"backend"}, name)
		}
		for _, field := range [][2]string{{"kind", b.Kind}, {"model", b.Model}, {"base_url", b.BaseURL}, {"api_key_env", b.APIKeyEnv}} {
			if field[1] != "" {
				doc.Set(keyOf(name, field[0]), field[1])
			}
		}
		after, err := parse(paths.Settings, doc.Bytes())
		if old, exists := before.Backends[name]; err == nil && exists && !reflect.DeepEqual(old, after.Backends[name]) {
			return fmt.Errorf("%s already has another [%s]; edit it, or use another name", paths.Settings, keyName("backends", name))
		}
		return err
	})
}

// rewrite saves a change to a file's data, if the result loads.
func rewrite(name string, data []byte, change func(*tomledit.Document) error) error {
	doc, err := tomledit.Open(data)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if err := change(doc); err != nil {
		return err
	}
	if _, err := parse(name, doc.Bytes()); err != nil {
		return err
	}
	return private.Write(name, doc.Bytes())
}
