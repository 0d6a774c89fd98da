//go:build linux

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFaultADamagedDatabaseIsLeftAsItIs(t *testing.T) {
	t.Parallel()
	const page = 16384
	garbage := strings.Repeat("junk", page/4)
	for name, damage := range map[string]func(string) string{
		"bad header":           func(db string) string { return garbage[:100] + db[100:] },
		"cut by half":          func(db string) string { return db[:len(db)/page/2*page] },
		"cut in the last page": func(db string) string { return db[:len(db)-100] },
		"garbage in the index": func(db string) string { return db[:4*page] + garbage + db[5*page:] },
		"garbage in the last":  func(db string) string { return db[:len(db)-page] + garbage },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.run("import", r.write("first.har", har(0, 500)))
			more, damaged := r.write("more.har", har(500, 501)), damage(r.read(r.file("belay.db")))
			must(t, os.WriteFile(r.file("belay.db"), []byte(damaged), 0o600))
			for _, args := range [][]string{{"import", more}, {"scan"}, {"engagement", "rotate"}, {"doctor"}} {
				r.fails(r.command(args...), "move the engagement's belay.db* files away, then restore a backup or start afresh")
			}
			if r.read(r.file("belay.db")) != damaged {
				t.Error("belay changed the file")
			}
			must(t, os.Remove(r.file("belay.db")))
			r.says(r.run("import", more), "1 added")
		})
	}
}

func TestFaultADamagedLogIsNotDroppedUnasked(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.run("import", r.write("first.har", har(0, 10)))
	s := start(t, r.command("import", r.write("second.har", har(10, 20)), "-"))
	s.await(s.out, "10 added")
	s.kill()
	log := r.file("belay.db-wal")
	whole := r.read(log)
	damaged := strings.Repeat("junk", 8) + whole[32:]
	must(t, os.WriteFile(log, []byte(damaged), 0o600))
	r.fails(r.command("history"), log+" is damaged", "move this file away")
	if r.read(log) != damaged {
		t.Error("belay changed the log")
	}

	// Garbage after the last change is what a crash leaves.
	must(t, os.WriteFile(log, []byte(whole+strings.Repeat("junk", 5000)), 0o600))
	r.holds(20)
}

func (r rig) storeKey(key string) {
	set := r.command("secret", "set", "script")
	set.Stdin = strings.NewReader(key + "\n")
	r.together(set)
}

func TestFaultTheMasterKeyIsLost(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.model(`echo '{"type":"text","text":"'${#BELAY_API_KEY}' letters"}'` + "\n" + done)
	r.storeKey("first-key")
	r.run("import", r.write("first.har", har(0, 10)))
	r.run("ask", "hello")
	token := r.run("serve", "--print-token")
	master, away := filepath.Join(r.home, "master.key"), filepath.Join(r.scratch, "master.key")
	must(t, os.Rename(master, away))

	r.fails(r.command("ask", "hello"), "nothing was sent", "restore the master key")
	r.fails(r.command("audit", "verify"), "master.key")
	unaudited := r.write("unaudited.toml", strings.Replace(r.read(filepath.Join(r.home, "config.toml")), "enabled = true", "", 1))
	r.fails(r.command("--config", unaudited, "ask", "hello"), "master.key is missing; put it back")
	r.says(r.run("audit", "show"), "REPLY")
	r.fails(r.command("serve", "--print-token"), "rotate the token")
	r.holds(10)
	if _, err := os.Stat(master); err == nil {
		t.Error("belay made a new master key unasked")
	}

	must(t, os.Rename(away, master))
	r.says(r.run("ask", "hello"), "9 letters")
	r.says(r.run("serve", "--print-token"), token)
	r.isOnRecord(2, "REPLY")

	must(t, os.Remove(master))
	for _, name := range []string{"audit.jsonl", "audit.head", "chain.key"} {
		must(t, os.Rename(r.file(name), filepath.Join(r.scratch, name)))
	}
	r.storeKey("second-key")
	r.run("serve", "--rotate-token")
	r.says(r.run("ask", "hello"), "10 letters")
	r.isOnRecord(1, "REPLY")
}

func TestFaultALargeDatabaseTakesNoWritesOnceDamageIsMet(t *testing.T) {
	t.Parallel()
	const page = 16384
	r := newRig(t)
	r.fillForReading()
	r.run("import", r.write("first.har", har(0, 2000)))
	r.alter(`INSERT INTO properties VALUES ('ballast', zeroblob(33 << 20))`)
	r.unlearn()
	r.alter(`UPDATE properties SET value = 2002 WHERE name = 'queued'; INSERT INTO unlearned (exchange) VALUES (1), (2)`)
	sound := r.read(r.file("belay.db"))
	at := strings.Index(sound, "GET /1000 HTTP") / page * page
	damaged := sound[:at] + strings.Repeat("junk", page/4) + sound[at+page:]
	must(t, os.WriteFile(r.file("belay.db"), []byte(damaged), 0o600))
	more := r.write("more.har", har(2000, 2001))

	r.fails(r.command("show", "1003"), "restore a backup")
	for _, args := range [][]string{{"import", more}, {"forget", "/login"}, {"engagement", "rotate"}} {
		r.fails(r.command(args...), "restore a backup")
	}
	r.prints(r.command("history"), "/login")
	r.prints(r.command("show", "--redacted", "2"), "saw [REDACTED")
	if r.read(r.file("belay.db")) != damaged {
		t.Error("belay changed the file")
	}

	must(t, os.WriteFile(r.file("belay.db"), []byte(sound), 0o600))
	r.says(r.run("import", more), "1 added")
}
