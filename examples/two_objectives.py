"""Trade hits against links."""

import neuroevo

run = neuroevo.run("gunner-front", settings={"generations": 150})
front = sorted(neuroevo.archive(run.folder), key=lambda member: member.links)
for member in front:
    print(f"{member.values['hit']:.2f} of the shots hit with {member.links} links: {member.controller}")
