package clients

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
)

// Mirror is Merge for a file that is read again whenever it changes. copies are
// the fingerprints of the servers that came from it. Those that the file has
// changed or dropped are taken out first, unless a person has edited them here.
func Mirror(name string, doc []byte, listing Listing, copies []string) (merged Merged, nextCopies []string, err error) {
	current, err := config.Parse(name, doc)
	if err != nil {
		return Merged{}, nil, err
	}
	for _, key := range slices.Sorted(maps.Keys(current.Servers)) {
		server := current.Servers[key]
		switch mark := fingerprint(key, server); {
		case !slices.Contains(copies, mark):
		case slices.ContainsFunc(listing.Servers, func(found Found) bool { return identity(found.Server) == identity(server) }):
			nextCopies = append(nextCopies, mark)
		default:
			if doc, err = config.Delete(doc, config.ServersKey, key); err != nil {
				return Merged{}, nil, err
			}
		}
	}
	if merged, err = Merge(name, doc, listing); err != nil {
		return Merged{}, nil, err
	}
	if current, err = config.Parse(name, merged.Doc); err != nil {
		return Merged{}, nil, err
	}
	for _, added := range merged.Added {
		nextCopies = append(nextCopies, fingerprint(added.Name, current.Servers[added.Name]))
	}
	return merged, nextCopies, nil
}

func fingerprint(name string, server config.Server) string {
	sum := sha256.Sum256(catalog.JSON([]any{name, server}))
	return hex.EncodeToString(sum[:8])
}
