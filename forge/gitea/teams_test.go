package gitea_test

import (
	"testing"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/leasehub/leasehub/internal/testing/forgetest"
)

func TestInAnOrganisationOnlyThoseWhoWriteAreTrusted(t *testing.T) {
	t.Parallel()
	server := forgetest.NewGitea(t)
	owner, ownersToken := server.CreateUser(t, sdk.AccessTokenScopeAll)
	org := "org-of-" + owner
	_, _, err := server.API.AdminCreateOrg(owner, sdk.CreateOrgOption{Name: org})
	must(t, err)
	server.CreateRepo(t, org, "api")
	teams := make(map[sdk.AccessMode]int64)
	for _, mode := range []sdk.AccessMode{sdk.AccessModeRead, sdk.AccessModeWrite} {
		team, _, err := server.API.CreateTeam(org, sdk.CreateTeamOption{
			Name: string(mode), Permission: mode, IncludesAllRepositories: true, Units: []sdk.RepoUnitType{sdk.RepoUnitCode, sdk.RepoUnitIssues, sdk.RepoUnitPulls},
		})
		must(t, err)
		teams[mode] = team.ID
	}
	member := func(modes ...sdk.AccessMode) (name, token string) {
		name, token = server.CreateUser(t, sdk.AccessTokenScopeAll)
		for _, mode := range modes {
			must(t, errOf(server.API.AddTeamMember(teams[mode], name)))
		}
		return name, token
	}
	stranger, _ := member()
	reader, _ := member(sdk.AccessModeRead)
	writer, writersToken := member(sdk.AccessModeRead, sdk.AccessModeWrite)
	invited, _ := member(sdk.AccessModeRead)
	must(t, errOf(server.API.AddCollaborator(org, "api", invited, sdk.AddCollaboratorOption{Permission: new(sdk.AccessModeWrite)})))
	admin, _, err := server.API.GetMyUserInfo()
	must(t, err)

	for asker, test := range map[string]struct {
		token string
		want  map[string]bool
	}{
		"an owner":                       {ownersToken, map[string]bool{owner: true, writer: true, invited: true, reader: false, stranger: false}},
		"a writer":                       {writersToken, map[string]bool{owner: true, writer: true, invited: true, stranger: false}},
		"an administrator of the server": {server.Token, map[string]bool{admin.UserName: true, writer: true, reader: false, stranger: false}},
	} {
		client := connect(t, server, test.token, org, "api")
		for name, want := range test.want {
			if got, err := client.Trusted(t.Context(), name); got != want || err != nil {
				t.Errorf("%s finds %s trusted: %v, %v", asker, name, got, err)
			}
		}
	}
}
