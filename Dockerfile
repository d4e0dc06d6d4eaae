FROM node:24-bookworm-slim AS build
WORKDIR /source
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build && npx tsx scripts/stage-image.ts /app

FROM node:24-bookworm-slim
# Redirect's init container runs nft. So does the node agent, under the base image's nsenter and unshare.
RUN apt-get update && apt-get install --yes --no-install-recommends nftables && rm -rf /var/lib/apt/lists/*
COPY --from=build /app /app
# Nothing is written outside the mounted volumes, so the root file system can be read-only.
USER 13441:13441
CMD ["node", "/app/dist/operator.js"]
