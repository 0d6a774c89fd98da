package scope

import (
	"encoding/binary"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"

	"belay/internal/lazyregexp"
)

// canonicalHost removes the differences that never change the destination. It refuses text that is not a host, such as
// "evil.example#.shop.example".
func canonicalHost(host string) (string, bool) {
	if strings.Contains(host, ":") {
		addr, err := netip.ParseAddr(strings.Trim(host, "[]"))
		return addr.WithZone("").Unmap().String(), err == nil && isName(strings.ToLower(addr.Zone()))
	}
	if !isASCII(host) {
		ascii, err := idna.Lookup.ToASCII(host)
		if err != nil {
			return "", false
		}
		host = ascii
	}
	host = strings.TrimRight(strings.ToLower(host), ".")
	return host, host != "" && host[0] != '.' && !strings.Contains(host, "..") && isName(host)
}

func isName(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '.' && r != '-' && r != '_'
	})
}

func isASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf })
}

// hostSpellings returns host and the usual names of whatever it may stand for.
func hostSpellings(host string) []string {
	names := append([]string{host}, patternSpellings(host)...)
	// C libraries read 010 as octal and Java reads it as decimal.
	for _, zeroBase := range []int{8, 10} {
		if addr, ok := looseIPv4(host, zeroBase); ok && !slices.Contains(names, addr) {
			names = append(names, addr)
		}
	}
	thisMachine := []string{"localhost", "127.0.0.1", "::1", "0.0.0.0", "::"}
	if slices.ContainsFunc(names, func(name string) bool { return slices.Contains(thisMachine, name) }) {
		names = append(names, thisMachine...)
	}
	return names
}

// patternSpellings returns the other ways in which a pattern may spell host.
func patternSpellings(host string) []string {
	if strings.Contains(host, "xn--") {
		name, _ := idna.ToUnicode(host) // after an error, name holds as much as could be read
		return []string{name}
	}
	if !strings.Contains(host, ":") {
		return nil
	}
	addr, err := netip.ParseAddr(host)
	if err != nil {
		return nil
	}
	asJava := leadingZeros().ReplaceAllString(addr.StringExpanded(), "$1")
	return []string{"[" + host + "]", addr.StringExpanded(), asJava, "[" + asJava + "]"}
}

var leadingZeros = lazyregexp.New(`\b0+(\w)`)

// looseIPv4 reads the notations of inet_aton: 127.1, 0x7f.0.0.1, 2130706433.
func looseIPv4(host string, zeroBase int) (string, bool) {
	if host == "" || host[0] < '0' || host[0] > '9' || strings.Count(host, ".") > 3 {
		return "", false
	}
	var sum uint64
	parts := strings.Split(host, ".")
	for i, part := range parts {
		base := 10
		bits, shift := 8, 24-8*i
		if i == len(parts)-1 {
			bits, shift = 32-8*i, 0
		}
		if digits, hex := strings.CutPrefix(part, "0x"); hex {
			part = "0" + digits
			base = 16
		} else if strings.HasPrefix(part, "0") {
			base = zeroBase
		}
		n, err := strconv.ParseUint(part, base, bits)
		if err != nil {
			return "", false
		}
		sum |= n << shift
	}
	var octets [4]byte
	binary.BigEndian.PutUint32(octets[:], uint32(sum))
	return netip.AddrFrom4(octets).String(), true
}

// addressRange reads 10.1.1.0/24 or 10.1.1-20.1-127. It returns nil for anything else.
func addressRange(text string) func(host string) bool {
	if network, err := netip.ParsePrefix(text); err == nil {
		return func(host string) bool {
			addr, err := netip.ParseAddr(host)
			return err == nil && (network.Contains(addr) || network.Addr().Is4In6() && network.Contains(netip.AddrFrom16(addr.As16())))
		}
	}
	parts := strings.Split(text, ".")
	if len(parts) != 4 {
		return nil
	}
	var low, high [4]uint64
	for i, part := range parts {
		from, to, isRange := strings.Cut(part, "-")
		if !isRange {
			to = from
		}
		a, errFrom := strconv.ParseUint(from, 10, 8)
		b, errTo := strconv.ParseUint(to, 10, 8)
		if errFrom != nil || errTo != nil {
			return nil
		}
		low[i], high[i] = min(a, b), max(a, b)
	}
	return func(host string) bool {
		addr, err := netip.ParseAddr(host)
		if err != nil || !addr.Is4() {
			return false
		}
		for i, octet := range addr.As4() {
			if uint64(octet) < low[i] || uint64(octet) > high[i] {
				return false
			}
		}
		return true
	}
}
