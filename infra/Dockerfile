# Build from the repository's root: docker build -f infra/Dockerfile .
FROM node:24-bookworm AS build
WORKDIR /app
COPY . .
RUN npm ci --ignore-scripts && npm run build && npm prune --omit=dev --ignore-scripts

FROM node:24-bookworm-slim
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
RUN ln -s /app/dist/cli.js /usr/local/bin/annalist && install -d -o node -g node /var/cache/annalist /var/lib/annalist
ENV NODE_ENV=production ANNALIST_CACHE_DIR=/var/cache/annalist ANNALIST_DIR=/var/lib/annalist
# A container's terminal is logged too, so the first token always goes to a file.
ENV ANNALIST_ADMIN_TOKEN_FILE=/var/lib/annalist/admin-token
USER node
EXPOSE 7410
ENTRYPOINT ["annalist"]
CMD ["serve", "--host", "0.0.0.0"]
