"""Fill an archive with robots that end all over a maze, and draw the path of the one nearest to a corner."""

import neuroevo

run = neuroevo.run("maze-map-elites", settings={"budget": 20_000})
members = neuroevo.archive(run.folder)
cornered = max(members, key=lambda member: member.values["x"] + member.values["y"])
neuroevo.replay(cornered.controller, out="corner.png")
print(f"{len(members)} cells are filled. See {run.plot}.")
